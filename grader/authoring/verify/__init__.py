"""Checking a course's assignments and questions before students receive them."""
