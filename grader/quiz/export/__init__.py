"""Printed papers, and question banks for an LMS."""
