"""The agent's own tantivy index over every served snapshot. It is a cache, rebuilt from packs when lost."""
