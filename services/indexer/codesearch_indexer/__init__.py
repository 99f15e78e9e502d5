"""The indexer: turns git repositories into snapshots and vectors."""
