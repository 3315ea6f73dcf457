"""Runs in the directory actor: starts room actors and thinkers, and places rooms in actors."""
