"""A model with its name, and the hash that identifies its rows in the ledger."""

import hashlib
import json
from dataclasses import dataclass

from lagbook.models.base import Model


@dataclass(frozen=True)
class Spec:
    """A named model, and what identifies its rows in the ledger."""

    name: str
    model: Model
    tickers: tuple[str, ...] | None
    benchmark: str | None

    @property
    def settings(self) -> str:
        resolved = self.model.model_dump(mode="json") | {"benchmark": self.benchmark}
        if "formula" in resolved and self.model.regression:
            resolved["formula"] = self.model.regression.canonical
        return json.dumps(resolved, sort_keys=True)

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.settings.encode()).hexdigest()[:12]

    @property
    def explanatory(self) -> bool:
        return self.model.regression is not None and not self.model.regression.predictive
