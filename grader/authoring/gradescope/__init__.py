"""The zip from which Gradescope builds an autograder."""
