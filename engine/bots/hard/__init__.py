"""The hard bot: it samples deals that fit what its seat knows, and plays each one out.

`player` is the way in. It imports Numba, so only thinkers and the arena import it.
"""
