"""A formula's tree to SQL. No text from the formula reaches the query."""

from collections.abc import Callable

from lagbook.formula.tree import Call, Node, Number, Variable

Column = Callable[[Variable, int], str]
"""The SQL for a variable, so many trading days ahead. Only calendar terms are asked ahead."""

_TEMPLATES = {
    "log": "case when {0} > 0 then ln({0}) end",
    "sin": "case when isfinite({0}) then sin({0}) end",
    "cos": "case when isfinite({0}) then cos({0}) end",
    "/": "{0} / nullif({1}, 0)",
    "^": "pow({0}, {1})",
    **{op: f"{{0}} {op} {{1}}" for op in "+-*"},
    **{op: f"({{0}} {op} {{1}})::double" for op in ("==", "<=", ">=", "<", ">")},
}
_ORDERED = "partition by series order by position"


class Compiler:
    """Collects expressions as columns in layers, since window functions cannot nest.

    The rows it is given have `series`, `position` (their order) and `in_range` (for minmax).
    """

    def __init__(self) -> None:
        self._layers: list[dict[str, str]] = []
        self._layer_of: dict[str, int] = {}
        self._seen: dict[tuple[Node, Column, int], str] = {}

    def keep(self, sql: str, *inputs: str) -> str:
        """Name an expression over the given columns, or over the source if there are none."""
        layer = 1 + max((self._layer_of[name] for name in inputs), default=-1)
        if layer == len(self._layers):
            self._layers.append({})
        name = self._layers[layer].setdefault(sql, f"c{len(self._layer_of)}")
        self._layer_of[name] = layer
        return name

    def value(self, node: Node, column: Column, back: int = 0) -> str:
        """The column that holds `node` as of `back` rows ago.

        A negative `back` looks ahead, and whatever is not yet known there is NULL. That is what
        keeps later bars out of a forecast: no row's value ever reads a later row.
        """
        key = (node, column, back)
        if key not in self._seen:
            self._seen[key] = self._build(node, column, back)
        return self._seen[key]

    def _build(self, node: Node, column: Column, back: int) -> str:
        if isinstance(node, Number):
            return self.keep(f"'{node.value!r}'::double")
        if isinstance(node, Call):
            return self._call(node, column, back)
        if back > 0:
            now = self.value(node, column)
            return self.keep(f"lag({now}, {back}) over ({_ORDERED})", now)
        known = back == 0 or node.in_advance
        return self.keep(f"({column(node, -back) if known else 'null'})::double")

    def _call(self, node: Call, column: Column, back: int) -> str:
        inner = node.arguments[0]
        if node.function == "lag":
            return self.value(inner, column, back + node.rows)
        inputs = [self.value(argument, column, back) for argument in node.arguments]
        x = inputs[0]
        if node.function == "diff":
            before = self.value(inner, column, back + 1)
            return self.keep(f"{x} - {before}", x, before)
        if node.function == "sma":
            frame = f"over ({_ORDERED} rows {node.rows - 1} preceding)"
            return self.keep(f"if(count({x}) {frame} = {node.rows}, avg({x}) {frame}, null)", x)
        if node.function == "minmax":
            now = self.value(inner, column)
            low, high = (
                f"{f}(if(in_range, {now}, null)) over (partition by series)" for f in ("min", "max")
            )
            return self.keep(f"({x} - {low}) / nullif({high} - {low}, 0)", x, now)
        return self.keep(_TEMPLATES[node.function].format(*inputs), *inputs)

    def query(self, keys: str, source: str, wanted: list[str]) -> str:
        """`series`, `position` and the wanted columns, in no order. Missing is NaN."""
        sql = ""
        for layer in self._layers:
            added = ", ".join(f"{expression} as {name}" for expression, name in layer.items())
            sql = f"select *, {added} from ({sql})" if sql else f"select {keys}, {added} {source}"
        columns = (f"if(isfinite({c}), {c}, 'nan') as {c}" for c in dict.fromkeys(wanted))
        return f"select series, position, {', '.join(columns)} from ({sql})"
