"""Assigning the files of a download to students."""
