"""Default and maximum sizes of practice sessions and exams, for the terminal and the web app."""

PRACTICE_QUESTION_COUNT = 10  # also the default for `grader quiz draw`
EXAM_QUESTION_COUNT = 20
MINUTES_PER_QUESTION = 2
MAX_QUESTION_COUNT = 1000
MAX_EXAM_MINUTES = 10_000
