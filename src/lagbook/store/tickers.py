"""What is known of each ticker, apart from its bars."""

from collections.abc import Sequence
from datetime import date

from lagbook.store.connection import Connection


def coverage(con: Connection) -> dict[str, tuple[date, date]]:
    """Each stored ticker's first and last day."""
    query = (
        "select ticker, first_date, last_date from internal.tickers where first_date is not null"
    )
    return {
        ticker: (first, last)
        for ticker, first, last in con.execute(f"{query} order by 1").fetchall()
    }


def note_source(con: Connection, facts: list[tuple[str, str, str | None, date]]) -> None:
    """Record each ticker's calendar and currency, and the day that the source has answered from."""
    con.execute(
        """
        update internal.tickers
        set source_calendar = new.calendar, currency = new.currency,
            fetched_from = least(fetched_from, since)
        from (select unnest(?), unnest(?), unnest(?::varchar[]), unnest(?))
            new(ticker, calendar, currency, since)
        where tickers.ticker = new.ticker
        """,
        list(map(list, zip(*facts, strict=True))),
    )


def note_errors(con: Connection, failed: dict[str, str], mended: Sequence[str] = ()) -> None:
    """Record why some tickers were not fetched, and that others now were."""
    con.execute(
        """
        merge into internal.tickers
        using (select unnest(?::varchar[]) as ticker, unnest(?::varchar[]) as error) new
            using (ticker)
        when matched then update set fetch_error = error
        when not matched and error is not null then
            insert (ticker, fetch_error) values (new.ticker, error)
        """,
        [[*failed, *mended], [*failed.values(), *[None] * len(mended)]],
    )
