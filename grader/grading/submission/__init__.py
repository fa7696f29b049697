"""Selecting a student's files, and the archive that `grader submit` writes."""
