"""Questions and scores as terminal text and as HTML."""
