"""The numbers of `lagbook regress`: one fit on a range of rows, and its tests."""
