"""`grader term`: the totals of a term, from output directories and tables of other scores."""
