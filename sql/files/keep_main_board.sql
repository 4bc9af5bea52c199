-- Deletes from file_bars each series, such as block deals, that shares a day with a better series
-- of its ticker. The one row counts the deleted bars.
with boards as (
    select ticker, board, (board = 'EQ', count(*), coalesce(sum(volume), 0)) as merit
    from temp.file_bars
    group by ticker, board
),

beaten as (
    select distinct ticker, board
    from temp.file_bars join boards using (ticker, board)
    qualify merit < max(merit) over (partition by ticker, date)
)

delete from temp.file_bars where (ticker, board) in (select (ticker, board) from beaten)
