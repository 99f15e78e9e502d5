"""Who is calling, and what they may do."""

from codesearch_agent.access.caller import Access, Caller, current_caller

__all__ = ["Access", "Caller", "current_caller"]
