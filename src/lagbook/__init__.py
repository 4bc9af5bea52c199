"""Nightly price models in DuckDB, with a forecast ledger and honest verdicts."""
