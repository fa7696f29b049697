"""Practice sessions, exams, spaced repetition and stored progress."""
