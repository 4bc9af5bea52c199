"""Building the workspace's feature files, each after those that it reads."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lagbook.concerns import Concern
from lagbook.config.own_variables import EVER_DEFINED, ever_defined, feature_paths
from lagbook.config.series import may_give
from lagbook.errors import InputError
from lagbook.formula.tree import ALIASES
from lagbook.hashing import short_hash
from lagbook.steps.price_files import matching
from lagbook.steps.results import Renewed
from lagbook.store import concerns, definitions, feature_tables, market, views
from lagbook.store import feature_runner as runner
from lagbook.store.connection import Connection, transaction
from lagbook.store.definitions import Definition
from lagbook.store.feature_files import (
    FeatureError,
    FeatureFile,
    blamed_on,
    fault_at,
    label,
    read_feature,
)
from lagbook.store.following import follow_changes
from lagbook.store.look_ahead import Examination, Trial
from lagbook.store.runs import Run
from lagbook.store.series import known_at
from lagbook.store.workspace import write_whole
from lagbook.variables import BUILT_IN, Entry, Known

_MADE = "_made"
_GIVEN = frozenset({"features", "series"})


def build_features(run: Run) -> Renewed:
    """Also marks the results that have gone stale, through the features or the series."""
    con, paths = run.con, feature_paths(run.workspace.root)
    known = definitions.stored(con, "feature")
    with transaction(con):
        for name in known.keys() - {path.stem for path in paths}:
            if known[name].made_from and name.lower() not in _reserved():
                feature_tables.drop(con, name)
            definitions.forget(con, known.pop(name))
    renewed = []
    if paths:
        with runner.own_session(con) as session:
            renewed = _Builder(run, session, paths, known).build_all()
    with transaction(con):
        concerns.replace(con, "features", _concerns(run))
        follow_changes(con)
    return Renewed("feature files", len(paths), renewed)


def _reserved() -> set[str]:
    return {*views.public_views(), views.MACRO}


@dataclass(frozen=True)
class _Lineage:
    """A file, after all the files that it reads."""

    files: tuple[FeatureFile, ...]

    @property
    def file(self) -> FeatureFile:
        return self.files[-1]

    @property
    def texts(self) -> set[str]:
        return {text for file in self.files for text in file.texts}

    def reads(self, relation: str) -> bool:
        return any(relation in file.relations for file in self.files)


class _Builder:
    def __init__(
        self, run: Run, con: Connection, paths: list[Path], known: dict[str, Definition]
    ) -> None:
        self._run, self._con, self._known, self._paths = run, con, known, paths
        self._by_name = {path.stem.lower(): path for path in paths}
        self._members = {member.ticker: member for member in market.members(con)}
        self._series = {
            name: definitions.entries(con, definition)
            for name, definition in definitions.stored(con, "series").items()
        }
        self._outcomes: dict[Path, _Lineage | FeatureError] = {}
        self._renewed: list[str] = []
        self._owners = dict.fromkeys((*BUILT_IN, *ALIASES), "features")
        """The relation that each variable comes from."""
        self._owners |= {e.name: "series" for each in self._series.values() for e in each}

    def build_all(self) -> list[str]:
        """Files that worked last time come first, so that a newcomer takes no name of theirs."""
        sound = {name for name, each in self._known.items() if not each.fault}
        for path in sorted(self._paths, key=lambda path: path.stem not in sound):
            self._outcome(path, ())
        root = self._run.workspace.root
        given = {name for name, owner in self._owners.items() if owner not in _GIVEN}
        if not given <= (earlier := ever_defined(root)):
            write_whole(root / EVER_DEFINED, "\n".join(sorted(given | earlier)))
        return self._renewed

    def _outcome(self, path: Path, readers: tuple[Path, ...]) -> "_Lineage | FeatureError":
        if path in readers:
            circle = " reads ".join(each.stem for each in (*readers[readers.index(path) :], path))
            return FeatureError(f"{label(path.stem)}: {circle}, which goes round in a circle")
        if path not in self._outcomes:
            before = self._known.get(path.stem, Definition("feature", path.stem))
            try:
                lineage = self._lineage(path, readers)
                with blamed_on(path.stem):
                    self._build(lineage, before)
                self._outcomes[path] = lineage
            except FeatureError as error:
                self._outcomes[path] = error
                self._set_aside(before, str(error))
        return self._outcomes[path]

    def _lineage(self, path: Path, readers: tuple[Path, ...]) -> _Lineage:
        name, reserved = path.stem, _reserved()
        if name.lower() in reserved or name.startswith("_") or self._by_name[name.lower()] != path:
            raise FeatureError(f"{label(name)}: the name {name} is taken, so rename the file")
        file, earlier = read_feature(self._con, path), dict[str, FeatureFile]()
        for dated in sorted(file.paths & self._dated_files.keys()):
            cause = (
                f"{dated.name} cannot be checked for look-ahead. "
                f"Read its rows from `{self._dated_files[dated]}`"
            )
            raise fault_at(name, file.query, dated.name, cause)
        for relation in sorted(file.relations - _GIVEN):
            if relation in reserved or relation not in self._by_name:
                cause = (
                    f"it cannot read {relation}, but only `features`, `series`, other feature "
                    "files, and files named in quotes"
                )
                raise fault_at(name, file.query, relation, cause)
            outcome = self._outcome(self._by_name[relation], (*readers, path))
            if isinstance(outcome, FeatureError):
                raise outcome
            earlier |= {each.name: each for each in outcome.files}
        return _Lineage((*earlier.values(), file))

    def _set_aside(self, before: Definition, fault: str) -> None:
        """Its relation keeps its last rows, but no model may read them."""
        entries = definitions.entries(self._con, before)
        kept = [replace(e, fault=fault) for e in entries if e.name not in self._owners]
        with transaction(self._con):
            definitions.save(self._con, replace(before, fault=fault), kept)

    def _build(self, lineage: _Lineage, before: Definition) -> None:
        con, file = self._con, lineage.file
        series, tickers = self._series_read(lineage), self._tickers(lineage.file.texts)
        timing = self._known_at(lineage, series)
        fingerprint = short_hash([[each.fingerprint for each in lineage.files], timing])
        marks = [(e.name, e.fingerprint) for name in series for e in self._series[name]]
        definition = [fingerprint, [each.data for each in lineage.files], marks]
        stamps = [self._stamps[name] for name in sorted(_GIVEN) if lineage.reads(name)]
        made_from = short_hash([definition, stamps, sorted(tickers), views.digest()])
        entries = definitions.entries(con, before)
        is_free = not any(entry.name in self._owners for entry in entries)
        if made_from != before.made_from or before.fault or not is_free:
            runner.show(con, tickers, runner.Cut())
            shape = runner.run_feature(con, file, _MADE)
            runner.require_sound_keys(con, _MADE, shape)
            variables = [name for name in shape.numbers if self._is_new(lineage, name)]
            trial = Trial(con, file, lineage.files[:-1], shape, variables, _MADE, timing)
            seen = self._tickers(lineage.texts)
            # A history that has doubled, or a column's first values, may show what was hidden.
            extent = [sorted(set(seen.values())), len(seen).bit_length(), trial.extent()]
            checked_for = short_hash([definition, variables, extent])
            if checked_for != before.checked_for or before.fault:
                found = trial.examine(seen, lineage.texts & seen.keys())
                entries = [self._entry(trial, name, found, fingerprint) for name in variables]
            entries = [self._with_lineage(entry, lineage) for entry in entries]
            with transaction(con):
                feature_tables.store(con, file.name, _MADE, shape, variables)
                now = Definition("feature", file.name, made_from, checked_for)
                definitions.save(con, now, entries)
            self._renewed.append(file.name)
        self._owners |= {entry.name: file.name.lower() for entry in entries}

    def _is_new(self, lineage: _Lineage, name: str) -> bool:
        """False for a column that is only passed on from a relation that the file reads."""
        if not (owner := self._owners.get(name)):
            return True
        if lineage.reads(owner) and name.lower() not in lineage.file.aliases:
            return False
        where = {"features": "lagbook", "series": "a series"}.get(owner, label(owner))
        cause = f"{where} has a variable named {name} already, so rename this column"
        raise fault_at(lineage.file.name, lineage.file.query, name, cause)

    @staticmethod
    def _entry(trial: Trial, name: str, found: Examination, fingerprint: str) -> Entry:
        leak = ""
        if day := found.looks_ahead.get(name):
            leak = (
                f"{name} in {label(trial.file.name)} looks ahead: its value for {day} changes "
                "when later data are taken away"
            )
        return Entry(
            name,
            Known.AT_INSTANT if trial.known_at else Known.AT_CLOSE,
            feature_tables.rows_of(trial.file.name, trial.shape, name, trial.known_at),
            across_tickers=name in found.across_tickers,
            fingerprint=fingerprint,
            looks_ahead=leak,
        )

    @cached_property
    def _dated_files(self) -> dict[Path, str]:
        """The files of prices and of series, each with the relation that has its rows."""
        config, root = self._run.config, self._run.workspace.root
        named = (series.file for series in config.series.values())
        found = {root / Path(file).expanduser(): "series" for file in named if file}
        for pattern in config.settings.files:
            with suppress(InputError):  # loading the prices reports it
                found |= dict.fromkeys(matching(root, pattern), "features")
        return {path.resolve(): relation for path, relation in found.items()}

    @cached_property
    def _stamps(self) -> dict[str, str | None]:
        return runner.stamps(self._con)

    def _tickers(self, named: set[str] | frozenset[str]) -> dict[str, str]:
        """Those that are modelled or named, each with its calendar."""
        wanted = set(named)
        for spec in self._run.config.specs:
            read = spec.model.regression.variables if spec.model.regression else []
            wanted |= {v.ticker for v in read if v.ticker and v.name not in BUILT_IN}
            wanted |= set(spec.tickers or ())
        members = self._members.values()
        return {m.ticker: m.calendar for m in members if m.modelled or m.ticker in wanted}

    def _series_read(self, lineage: _Lineage) -> list[str]:
        """Those that it names, or else all. Raises if one of them cannot be used."""
        if not lineage.reads("series"):
            return []
        read = self._series_named(lineage) or list(self._series)
        for name in self._series_named(lineage):
            if not self._series[name]:
                raise InputError(f"it reads series.{name}, which has no rows")
        for name in read:
            if fault := next((entry.fault for entry in self._series[name]), ""):
                raise InputError(fault)
        return read

    def _series_named(self, lineage: _Lineage) -> list[str]:
        return [name for name in self._series if any(may_give(name, t) for t in lineage.texts)]

    def _known_at(self, lineage: _Lineage, series: list[str]) -> str | None:
        """A file that is made from series alone is known when the last of them is."""
        tables = [self._run.config.series[name] for name in series]
        moments = sorted({known_at(table) for table in tables if not table.in_advance})
        if moments and not lineage.reads("features"):
            return f"greatest({', '.join(moments)})"
        return None

    def _with_lineage(self, entry: Entry, lineage: _Lineage) -> Entry:
        """It reaches as far back as its files do, is overdue when a series that it names is, and
        awaits the tickers that it names.
        """
        named = [e for each in self._series.values() for e in each if e.name in lineage.texts]
        timed = [e.overdue_at for e in named if e.overdue_at and e.known == Known.AT_INSTANT]
        peers = lineage.texts & self._members.keys()
        if any(file.reads_market for file in lineage.files):
            peers |= {*self._run.config.settings.benchmarks}
        return replace(
            entry,
            reach=sum(file.reach for file in lineage.files),
            overdue_at=min(timed, default=None) if lineage.reads("series") else None,
            awaits=tuple(sorted(peers)) if entry.across_tickers else (),
        )


def _concerns(run: Run) -> list[Concern]:
    """A column that looks ahead needs no person if a model uses it to explain."""
    formulas = filter(None, (spec.model.regression for spec in run.config.specs))
    explaining = {name for each in formulas if not each.predictive for name in each.reads}
    found = []
    for definition in definitions.stored(run.con, "feature").values():
        if definition.fault:
            remedy = "Mend the file. Until then, what depends on it is not renewed."
            found.append(Concern("bad_feature", definition.fault, remedy))
            continue
        remedy = (
            "No model may forecast from it. Make it from earlier rows alone, "
            "and order any ties by ticker."
        )
        found += [
            Concern("looks_ahead", entry.looks_ahead, remedy, severity="notice")
            for entry in definitions.entries(run.con, definition)
            if entry.looks_ahead and entry.name not in explaining
        ]
    return list(dict.fromkeys(found))
