"""The result of `regress` as text, as tables for a notebook, and as a page with charts."""
