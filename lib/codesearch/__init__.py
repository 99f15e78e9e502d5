"""What the codesearch services share."""
