"""A small neural network framework on NumPy."""
