"""Scoring the forecasts that have come due, and rebuilding the scoreboard."""

import numpy as np

from lagbook import sql
from lagbook.models.verdict import judge, loss_moments
from lagbook.steps.results import Scored
from lagbook.store.connection import registered, transaction
from lagbook.store.design import ordered
from lagbook.store.runs import Run


def score(run: Run) -> Scored:
    con = run.con
    with transaction(con):
        con.execute("delete from internal.outcomes; delete from internal.scoreboard")
        con.execute("delete from internal.unscored")
        con.execute(f"insert into internal.outcomes by name {sql.read('scoring/outcomes')}")
        horizons = {"horizons": list(run.config.settings.horizons)}
        con.execute(f"create or replace temp table board as {sql.read('scoring/board')}", horizons)
        query = "select id, ticker is null as pooled, horizon, n, naive_mse from board order by id"
        board = con.execute(query).fetchnumpy()
        if not (rows := len(board["id"])):
            return Scored()
        moments = np.zeros((3, rows))
        for model, spec in con.execute("select distinct model, spec from board").fetchall():
            found = con.execute(sql.read("scoring/losses"), {"model": model, "spec": spec})
            losses = ordered(found.fetchnumpy(), rows)
            moments += loss_moments(losses.columns["loss"], losses.offsets, board["horizon"])
        with registered(con, judged=judge(board, *moments) | {"id": board["id"]}):
            con.execute(
                "insert into internal.scoreboard by name "
                "select * exclude (id) from board join judged using (id) order by id"
            )
    return Scored(rows)
