"""Computer players. Each sees only the `Knowledge` of its own seat."""
