"""Randomised questions: generation, study, rendering and export."""
