"""Where the flows run: the user's Prefect server, or one of lagbook's own on loopback."""
