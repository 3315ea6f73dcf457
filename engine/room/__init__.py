"""A room around a match: its people, seats, clocks, commands and views. Start at `room.py`."""
