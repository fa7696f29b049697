"""Locating a fault by repairing it. A repair is never shown, and never changes a score."""
