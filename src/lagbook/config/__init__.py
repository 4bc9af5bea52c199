"""lagbook.toml, read into frozen settings."""

from lagbook.config.file import load
from lagbook.config.resolved import Config, parse
from lagbook.config.settings import Outputs, Schedule, Settings
from lagbook.config.specs import Spec

__all__ = ["Config", "Outputs", "Schedule", "Settings", "Spec", "load", "parse"]
