"""Runs in a room actor: its rooms, their timers and saves, and its links to gateways."""
