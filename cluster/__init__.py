"""Everything Ray: room actors, the directory, the store, and the link that callers use."""
