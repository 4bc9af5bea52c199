"""The arrays that a model is given."""

from dataclasses import replace

import numpy as np

from lagbook.models.base import Bools, Ints, Model, Panel
from lagbook.store.design import Design, Rows


class Columns:
    """What one model needs from a Design, and how to add it to a panel once that is read."""

    def __init__(self, design: Design, model: Model, horizons: Ints) -> None:
        self.formula = model.regression
        if self.formula:
            steps = range(1, model.steps(horizons) + 1) if self.formula.predictive else [0]
            self._target = design.value(self.formula.target.node)
            self._steps = [design.terms(self.formula, ahead) for ahead in steps]
            self._waiting = design.waiting(self.formula)

    def panel(self, plain: Panel, rows: Rows | None) -> Panel:
        if self.formula is None or rows is None:
            return plain
        terms = rows.matrix([name for names in self._steps for name in names])
        terms = terms.reshape(len(terms), len(self._steps), len(self.formula.terms))
        return replace(plain, target=rows.columns[self._target], design=terms)

    def waiting(self, rows: Rows | None, origins: Ints) -> Bools:
        if self.formula is None or rows is None:
            return np.zeros(len(origins), bool)
        return rows.columns[self._waiting][origins] == 1
