"""The gateway: translates HTTP, WebSocket and MCP into gRPC."""
