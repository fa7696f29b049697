"""Grading a class: from a download of submissions to an output directory."""
