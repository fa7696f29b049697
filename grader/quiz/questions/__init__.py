"""Question families, their variants and their answer types."""
