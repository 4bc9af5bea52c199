"""Why a variable that a model reads does not exist."""

from lagbook.config import Spec
from lagbook.config.own_variables import feature_paths, may_define
from lagbook.config.series import may_give
from lagbook.store import definitions
from lagbook.store.catalogue import catalogue
from lagbook.store.runs import Run


def why_missing(run: Run, spec: Spec) -> str | None:
    """The trouble with the series or feature file that would give it, if there is such a one."""
    formula, con = spec.model.regression, run.con
    features = definitions.stored(con, "feature")
    for variable in sorted(formula.reads - {*catalogue(con)} if formula else ()):
        for name, series in definitions.stored(con, "series").items():
            if may_give(name, variable) and not definitions.entries(con, series):
                cause = series.fault or "it has not been downloaded"
                return f"{variable} cannot be read from series.{name}: {cause}"
        for path in feature_paths(run.workspace.root):
            if (tried := features.get(path.stem)) and tried.fault and may_define(path, variable):
                return f"{variable} cannot be used: {tried.fault}"
    return None
