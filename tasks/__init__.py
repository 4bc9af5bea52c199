"""The Prefect tasks: thin calls into the package."""

import logging
import os

from lagbook.errors import LagbookError

# Telemetry off, and no proxy on the way to the loopback server. Prefect reads these on import.
os.environ["DO_NOT_TRACK"] = "1"
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
_direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
if _direct != "*" and "127.0.0.1" not in _direct:
    os.environ["no_proxy"] = f"{_direct},127.0.0.1".lstrip(",")


def _without_traceback(record: logging.LogRecord) -> bool:
    """lagbook's own errors say what to do, and a traceback would bury that in Prefect's log."""
    if record.exc_info and isinstance(record.exc_info[1], LagbookError):
        record.exc_info = None
    return True


for _name in ("flow_runs", "task_runs", "engine", "flow_engine"):
    logging.getLogger(f"prefect.{_name}").addFilter(_without_traceback)
