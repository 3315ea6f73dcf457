"""Hints and reviews: which positions may have one, and the reasons that they give."""
