"""Loading and validating a course, and the definition of its file sets."""
