"""Where rooms are saved, and the one authority on which actor owns each."""
