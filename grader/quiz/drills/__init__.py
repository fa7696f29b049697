"""Questions generated from misconceptions, for the mistakes that `grader check` finds."""
