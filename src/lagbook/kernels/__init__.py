"""Compiled loops. Each file holds a whole call graph: numba's cache misses changes elsewhere."""
