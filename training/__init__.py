"""Trains the hard bot's model by self-play. See docs/bots.md."""
