"""Checking settings against a pydantic model, with errors in plain words."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from lagbook.errors import InputError, nearest

Settings = TypeVar("Settings", bound=BaseModel)


def validated(shape: type[Settings], settings: Mapping[str, Any], prefix: str = "") -> Settings:
    """Settings in the given shape, or an InputError that names the first bad key."""
    try:
        return shape.model_validate(dict(settings))
    except ValidationError as error:
        problems = error.errors()
    where = problems[0]["loc"][:1]
    key = f"{prefix}{where[0]}" if where else prefix.rstrip(".")
    if problems[0]["type"] == "extra_forbidden":
        raise InputError(f"{key} is not a setting. {nearest(str(where[0]), shape.model_fields)}")
    reasons = [p["msg"].removeprefix("Value error, ") for p in problems if p["loc"][:1] == where]
    reason = ", or ".join(dict.fromkeys(r.replace("Input should", "it should") for r in reasons))
    if problems[0]["type"] == "value_error" or not where:
        raise InputError(f"{key}: {reason}" if key else reason)
    raise InputError(f"{key} cannot be {settings.get(str(where[0]))!r}: {reason}.")
