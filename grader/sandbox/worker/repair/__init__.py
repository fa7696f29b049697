"""Searching for small edits that make a failing function pass, which locate its fault."""
