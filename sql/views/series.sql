-- One row per series, ticker (or NULL) and date: your own dated numbers.
select name, ticker, date, value, known_at from internal.series
