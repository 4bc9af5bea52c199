"""The Prefect flows: the order of the steps, and nothing else."""

import lagbook.tasks  # noqa: F401  (turns telemetry off before Prefect is imported)
