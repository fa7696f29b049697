"""One class for each answer type, which parses, grades and formats its answers."""
