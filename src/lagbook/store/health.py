"""What needs a person: one list, for the terminal, the report and the notification."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from lagbook.store.engine import Connection

MOST_LISTED = 8

_EFFECTS = {
    "held": "No new forecasts until it is cleared.",
    "not fetched": "Its forecasts are from the last stored bar, if any.",
    "stale": "Its forecasts are from that older bar.",
    "failed": "No forecast from that model.",
    "waiting": "That forecast is written once they come.",
}


class Concern(NamedTuple):
    state: str
    tickers: list[str]
    reason: str

    @property
    def problem(self) -> str:
        more = len(self.tickers) - MOST_LISTED
        names = ", ".join(self.tickers[:MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
        return f"{names} {self.state}: {self.reason}."

    @property
    def effect(self) -> str:
        return _EFFECTS[self.state]

    @property
    def remedy(self) -> tuple[str, str]:
        """When it applies, and the command."""
        if self.state == "held":
            ticker = self.tickers[0] if len(self.tickers) == 1 else "TICKER"
            return (
                "If the prices are right, run",
                f"lagbook accept {'-- ' * ticker.startswith('-')}{shlex.quote(ticker)}",
            )
        if self.state == "failed":
            return "Change the model in lagbook.toml, then run", "lagbook run"
        return "When the source has the prices, run", "lagbook run"

    def __str__(self) -> str:
        # The reason that a ticker was not fetched comes with its own remedy.
        return (
            self.problem
            if self.state == "not fetched"
            else "{} {} `{}`.".format(self.problem, *self.remedy)
        )


def concerns(con: Connection, only: Sequence[str] = ()) -> list[Concern]:
    """Tickers with the same trouble come together. `only` narrows it to some of them."""
    rows = con.execute(
        """
        with troubles as (
            select ticker, state, reason from main.tickers
            where state in ('held', 'not fetched', 'stale')
            union
            select
                ticker,
                if(status = 'failed', 'failed', 'waiting'),
                model || if(status = 'failed', ', ' || fits.reason,
                    replace(fits.reason, 'waiting for', ' needs'))
            from main.fits join main.tickers using (ticker)
            where state <> 'unused' and (status = 'failed' or starts_with(fits.reason, 'waiting'))
        )
        select state, list(ticker order by ticker), reason from troubles
        where len($1::varchar[]) = 0 or ticker in (select unnest($1))
        group by state, reason
        order by list_position($2, state), reason
        """,
        [list(only), list(_EFFECTS)],
    ).fetchall()
    return [Concern(*row) for row in rows]
