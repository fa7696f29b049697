"""Running untrusted code. The parent process owns every timeout and validates every reply."""
