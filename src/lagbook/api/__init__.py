"""The Python front door. Each module imports what is heavy only when it is called."""
