"""Interactive practice and exams in the terminal."""
