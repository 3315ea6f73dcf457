"""What a server and its clients say to each other. Both sides may import it."""
