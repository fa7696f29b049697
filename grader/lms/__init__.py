"""The file formats of Canvas, Moodle and Gradescope, also after a spreadsheet has saved them."""
