"""Kinds over statsmodels. Each is a class with the simple interface, as a user would write it."""
