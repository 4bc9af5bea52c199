"""Helpers for the tests of the user's features and series."""


def ols(name, formula):
    return f'[models.{name}]\nkind = "ols"\nformula = "{formula}"\n'


def write(book, **files):
    (book.root / "features").mkdir(exist_ok=True)
    for name, text in files.items():
        (book.root / "features" / f"{name}.sql").write_text(text, encoding="utf-8")
    return book


def concerns_of(book):
    """Each code, with the details of all its concerns."""
    query = "select code, string_agg(detail, '\n') from concerns group by code"
    return dict(book.query(query).to_numpy())


def estimates(book, model, ticker):
    query = "select estimate from coefficients where model = ? and ticker = ?"
    return book.query(query, model, ticker).estimate.to_numpy()
