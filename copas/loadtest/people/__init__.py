"""People mode: each table is one room's worth of traffic, with its share of passers-by."""
