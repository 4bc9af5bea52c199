"""The HTML pages, and a regression as text."""
