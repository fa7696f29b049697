"""`grader similarity`: ranking pairs of submissions by the rare code and faults they share."""
