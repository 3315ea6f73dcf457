"""Benchmarks of a whole server. `python -m benchmarks.run --help` lists them."""
