"""Rebuilding the scoreboard."""

import numpy as np

from lagbook import sql
from lagbook.models.verdict import judge
from lagbook.store.engine import registered, transaction
from lagbook.store.runs import Run


def score(run: Run) -> None:
    con = run.con
    with run.stage("score"), transaction(con):
        con.execute(f"create or replace temp table sums as {sql.read('views/board_sums')}")
        sums = con.execute(
            "select rowid as id, ticker is null as pooled, n, days, horizon, naive_mse, mean_loss, variance, autocovariance from sums"
        ).fetchnumpy()
        con.execute("delete from internal.scoreboard")
        if len(sums["id"]):
            with registered(con, judged=judge(sums) | {"id": np.asarray(sums["id"])}):
                con.execute(
                    """
                    insert into internal.scoreboard by name
                    select * exclude (id, mean_loss, variance, autocovariance)
                    from sums join judged on id = sums.rowid
                    order by ticker nulls first, model, horizon, mode
                    """
                )
