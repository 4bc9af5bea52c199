"""What all of lagbook's tasks share: retries, a time limit, and a line in the log."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from lagbook.errors import LagbookError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

RETRY_DELAYS = [1.0, 5.0]
"""Seconds before the second and third attempts. Every step can safely be run again."""


def _may_pass(task: Any, task_run: Any, state: Any) -> bool:
    """An error that lagbook has put into words is final, and so is running out of time."""
    return not isinstance(state.data, LagbookError | TimeoutError)


def step(
    hours: float | None,
) -> Callable[[Callable[Arguments, Result]], Task[Arguments, Result]]:
    """Makes a task with that time limit, which logs its result."""

    def decorate(function: Callable[Arguments, Result]) -> Task[Arguments, Result]:
        @wraps(function)
        def logged(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
            result = function(*arguments, **options)
            get_run_logger().info("%s", result)
            return result

        return task(
            retries=len(RETRY_DELAYS),
            retry_delay_seconds=RETRY_DELAYS,
            retry_condition_fn=_may_pass,
            timeout_seconds=hours and hours * 3600,
            cache_policy=NO_CACHE,
            persist_result=False,
        )(logged)

    return decorate
