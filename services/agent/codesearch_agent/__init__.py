"""The agent: answers searches and repository commands."""
