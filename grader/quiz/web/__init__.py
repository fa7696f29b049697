"""The Quiz Hub: the quiz as pages, served on the loopback interface."""
