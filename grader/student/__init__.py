"""The student workflow: `start`, `check` (watch, debug, explore), `submit` and notebooks."""
