-- Deletes from `tickers` those that never had a bar and are no longer wanted, such as a typing error.
delete from internal.tickers where first_date is null and not retired and not list_contains(?, ticker)
