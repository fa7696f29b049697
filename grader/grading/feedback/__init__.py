"""Formatting of the feedback that a student reads."""
