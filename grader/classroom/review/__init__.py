"""`grader review`: the page on which staff grade, and the outputs that follow from it."""
