"""Finding two specs by what a user calls them, and the forecasts that both have made."""

from typing import NamedTuple

from lagbook import sql
from lagbook.errors import InputError, nearest
from lagbook.models.tables import Table
from lagbook.store.connection import Connection, column


class Entrant(NamedTuple):
    model: str
    spec: str
    quantity: str | None
    is_current: bool

    @property
    def full_name(self) -> str:
        return f"{self.model}:{self.spec}"


def entrants(con: Connection, name: str, other_name: str) -> tuple[Entrant, Entrant]:
    """Each name is a model's, which means its current spec; a spec; or `model:spec`."""
    query = "select model, spec, quantity, is_current from main.models order by all"
    stored = [Entrant(*row) for row in con.execute(query).fetchall()]
    own, others = _called(name, stored), _called(other_name, stored)
    shared = {each.quantity for each in own} & {each.quantity for each in others}
    if not shared:
        raise InputError(
            f"{name} forecasts {own[0].quantity}, and {other_name} forecasts {others[0].quantity}. "
            "Only forecasts of the same quantity can be compared."
        )
    if name != other_name:
        first, second = (
            _only(called, [each for each in found if each.quantity in shared])
            for called, found in ((name, own), (other_name, others))
        )
        if first != second:
            return first, second
    raise InputError(
        f"{name} and {other_name} are the same. To compare two specs of one model, write each as "
        '`model:spec`. `lagbook sql "from models"` lists them.'
    )


def _called(name: str, stored: list[Entrant]) -> list[Entrant]:
    named = [each for each in stored if each.model == name]
    found = [each for each in named if each.is_current] or named
    found = found or [each for each in stored if name in (each.spec, each.full_name)]
    if not found:
        known = {text for each in stored for text in (each.model, each.full_name)}
        raise InputError(
            f"No model or spec called {name} has been run. {nearest(name, sorted(known))}"
        )
    if not (forecasting := [each for each in found if each.quantity]):
        raise InputError(f"{name} explains and does not forecast, so it has no scores.")
    return forecasting


def _only(name: str, found: list[Entrant]) -> Entrant:
    if len(found) > 1:
        choices = ", ".join(each.full_name for each in found)
        raise InputError(f"{name} could mean more than one spec. Choose one of {choices}.")
    return found[0]


def shared_scores(con: Connection, own: Entrant, other: Entrant) -> tuple[Table, list[str]]:
    """The pairs that scoring takes, and the tickers that their `series` number."""
    tickers = column(con, "select ticker from internal.tickers order by ticker")
    about = {"model": own.model, "spec": own.spec, "tickers": tickers}
    about |= {"other_model": other.model, "other_spec": other.spec}
    return con.execute(sql.read("scoring/compared"), about).fetchnumpy(), tickers
