"""The SQLite store: cached tag lookups, snapshots and histories. All SQL is in this package."""
