"""Where prices and trading days come from."""
