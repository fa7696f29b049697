"""Grading of one submission, which produces one `Result`."""
