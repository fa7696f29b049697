"""The worker process. It receives source code and inputs, and never an expected value or score."""
