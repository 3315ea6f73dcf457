"""All that patches Ray or reads its private parts. Check this folder before raising Ray's cap."""
