"""The store, and the cycle that keeps its model fresh."""
