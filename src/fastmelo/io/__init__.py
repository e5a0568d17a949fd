"""Opening logs: files, formats, which column is what, and time order."""
