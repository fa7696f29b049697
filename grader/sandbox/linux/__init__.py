"""The fork server, and process isolation with Landlock, seccomp and resource limits."""
