"""A graded class as a page, a spreadsheet, terminal text and Gradescope results."""
