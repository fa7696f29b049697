"""Working in a notebook: the starter notebook, and the commands that its cells call."""
