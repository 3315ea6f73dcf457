"""A room as bytes: its snapshot, what it leaves when it expires, and older forms of both."""
