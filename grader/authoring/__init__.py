"""What a course author runs: `new`, `verify`, `handout` and `gradescope`."""
