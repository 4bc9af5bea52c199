"""Where the flows run: the user's Prefect server, or one of lagbook's own on loopback."""

import lagbook.tasks  # noqa: F401  (turns telemetry off before Prefect is imported)
