"""The stored specs: which are current, and which stored one a model's settings continue."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from lagbook import sql
from lagbook.config.specs import Spec
from lagbook.errors import InputError
from lagbook.hashing import short_hash
from lagbook.models.registry import build
from lagbook.store.connection import Connection
from lagbook.variables import BUILT_IN


class _Stored(NamedTuple):
    model: str
    spec: str
    settings: str
    identity: str | None
    presentation: str | None
    pool: str | None


def register(
    con: Connection, specs: Sequence[Spec], modelled: Sequence[str], resting: Collection[str] = ()
) -> list[Spec]:
    """Make these specs the current ones, and give each its hash. Use it in a transaction.

    `resting` names models that cannot be run now, whose last specs stay current.
    """
    stored = {}
    for row in con.execute(sql.read("ledger/stored_specs")).fetchall():
        known = _identified(_Stored(*row))
        stored[known.model, known.identity] = known
    con.execute(
        "update internal.specs set is_current = false where not list_contains(?::varchar[], model)",
        [list(resting)],
    )
    registered = []
    for spec in specs:
        before = stored.get((spec.name, spec.identity))
        spec = replace(spec, hash=before.spec if before else spec.identity)
        pool = None
        if spec.reads_other_tickers:
            pool = short_hash([sorted(modelled), sorted(spec.tickers or ())])
        if before and (before.presentation, before.pool) != (spec.presentation, pool):
            con.execute(sql.read("ledger/start_over"), [spec.name, spec.hash])
        _store(con, spec, pool)
        registered.append(spec)
    return registered


def _identified(stored: _Stored) -> _Stored:
    """Format 1 stored no identity, and hashed every setting. Its settings say what it was."""
    if stored.identity is not None:
        return stored
    settings = json.loads(stored.settings)
    benchmark = settings.pop("benchmark")
    if settings.get("penalty", "") is None:
        settings.pop("method")  # which would ask for a penalty
    try:
        spec = Spec(stored.model, build(settings), None, benchmark).bound(BUILT_IN)
    except InputError:  # a kind that a script added
        return stored
    return stored._replace(identity=spec.identity, presentation=spec.presentation)


def _store(con: Connection, spec: Spec, pool: str | None) -> None:
    quantity = spec.model.quantity
    con.execute("delete from internal.specs where model = ? and spec = ?", [spec.name, spec.hash])
    con.execute(
        sql.read("ledger/add_spec"),
        {
            "model": spec.name,
            "spec": spec.hash,
            "kind": spec.model.kind,
            "settings": spec.settings,
            "quantity": quantity and quantity.name,
            "identity": spec.identity,
            "presentation": spec.presentation,
            "variables": list(spec.variables),
            "peers": spec.peers,
            "pool": pool,
        },
    )
