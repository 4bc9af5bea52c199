"""The days and closing times of the calendars in use."""

import numpy as np

from lagbook.store.connection import Connection, registered


def put_calendar(
    con: Connection, name: str, days: np.ndarray, is_open: np.ndarray, closes_at: np.ndarray
) -> None:
    with registered(con, days={"day": days, "is_open": is_open, "closes_at": closes_at}):
        con.execute(
            """
            insert into internal.calendar_days
            select
                ?,
                date '1970-01-01' + day::integer as date,
                is_open,
                count(*) filter (is_open) over (order by day),
                max(date) filter (is_open) over
                    (order by day rows unbounded preceding exclude current row),
                closes_at,
                closes_at
            from days
            """,
            [name],
        )
