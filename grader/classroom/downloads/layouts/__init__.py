"""One module for each layout. Each implements `reading.Layout`."""
