"""Speed checks: a function against a PyTorch baseline, timed by the parent process."""
