"""Loading or compiling the kernels and templates that a run will need, while its server starts."""

import numpy as np

from lagbook.config import Config
from lagbook.models.bands import History, bands
from lagbook.models.base import Origins, Panel
from lagbook.models.tables import run_model
from lagbook.report.morning import compile_templates

ROWS = 120


def warm_up(config: Config) -> None:
    ret = np.random.default_rng(0).normal(0, 0.01, ROWS)
    offsets, day, last, horizons = (
        np.array([0, ROWS]),
        np.arange(ROWS),
        np.array([ROWS - 1]),
        np.array([1]),
    )
    panel = Panel(offsets, ret, np.exp(ret.cumsum()))
    for spec in config.specs:
        if spec.model.regression is None and not spec.model.plug_in:
            run_model(spec.model, panel, Origins(last, np.array([True])), horizons)
    bands(History(offsets, day, day * 86_400, ret, ret, np.abs(ret), ret), last, horizons)
    compile_templates()
