"""The embedded store: one SQLite file that every process on the machine shares."""
