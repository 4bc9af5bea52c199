"""Finding the code behind `module:Class` without running any of it."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

PACKAGE = "models"
"""The workspace's folder of models, and the package that its files are modules of."""
KIND = re.compile(r"([\w-]+[./])*[\w-]+:(\w+\.)*\w+")
_THIRD_PARTY = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Code:
    """A class's name and files as they were when the settings were read. It can be pickled."""

    module: str
    name: str
    folder: Path | None = None
    """The workspace."""
    files: dict[str, tuple[Path, bytes]] = field(default_factory=dict)
    """By module, the workspace's files that the class needs: its own, and those that it imports."""
    installed: bytes = b""
    """The module's text, if it is elsewhere on Python's path and is not a third party's."""
    given: Any = None
    """The class itself, if a Python call was handed it."""

    @classmethod
    def named(cls, kind: str, folder: Path) -> "Code":
        module, name = kind.split(":")
        module = module.removesuffix(".py").replace("/", ".")
        if module == "__main__" and hasattr(sys.modules[module], name):
            return cls.of_class(getattr(sys.modules[module], name))
        own = f"{PACKAGE}.{module.removeprefix(f'{PACKAGE}.')}"
        files: dict[str, tuple[Path, bytes]] = {}
        _gather(own, folder, files)
        if own in files:
            return cls(own, name, folder, files)
        return cls(module, name, folder, installed=_installed_text(module))

    @classmethod
    def of_class(cls, given: type) -> "Code":
        return cls(given.__module__, given.__name__, given=given)

    @cached_property
    def fingerprint(self) -> str:
        texts = [text for _, (_, text) in sorted(self.files.items())] or [self.installed]
        return hashlib.sha256(b"\0".join(map(_bare, texts))).hexdigest()[:12] if any(texts) else ""

    @cached_property
    def words(self) -> frozenset[str]:
        """The words in the strings and attribute names of the class, and of all that it uses."""
        texts = [text for _, text in self.files.values()] or [self.installed]
        statements = [node for text in texts if (tree := _tree(text)) for node in tree.body]
        nodes = _reached(self.name.partition(".")[0], statements)
        found = [node.attr for node in nodes if isinstance(node, ast.Attribute)]
        found += [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
        return frozenset(re.findall(r"\w+", " ".join(found)))


def _reached(name: str, statements: list[ast.stmt]) -> list[ast.AST]:
    """The statements' nodes, without the definitions that neither `name` nor the rest refer to."""
    nodes: list[ast.AST] = []
    names, unused = {name}, statements
    while used := [each for each in unused if _defines(each) in (None, *names)]:
        unused = [each for each in unused if each not in used]
        nodes += [node for each in used for node in ast.walk(each)]
        for field_name in ("id", "attr", "name", "value"):
            names |= {
                word for node in nodes if isinstance(word := getattr(node, field_name, 0), str)
            }
    return nodes


def _defines(statement: ast.stmt) -> str | None:
    match statement:
        case ast.ClassDef(name) | ast.FunctionDef(name):
            return name
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return None


def _gather(module: str, folder: Path, files: dict[str, tuple[Path, bytes]]) -> None:
    """Add a module of the workspace to `files`, with its packages and all that it imports there."""
    place = folder.joinpath(*module.split("."))
    paths = [path for path in (place / "__init__.py", place.with_suffix(".py")) if _is_file(path)]
    if module in files or not paths or (module == PACKAGE and paths[0].name != "__init__.py"):
        return
    try:
        text = paths[0].read_bytes()
    except OSError as error:
        text = f"raise OSError({str(error)!r})".encode()
    files[module] = paths[0], text
    package = module if paths[0].name == "__init__.py" else module.rpartition(".")[0]
    for name in (package, *_imports(text, package)):
        parts = name.removeprefix(f"{PACKAGE}.").split(".") if name != PACKAGE else []
        for depth in range(len(parts) + 1):
            _gather(".".join([PACKAGE, *parts[:depth]]), folder, files)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _imports(text: bytes, package: str) -> Iterator[str]:
    """The dotted names that a file's import statements could mean."""
    for node in ast.walk(_tree(text) or ast.Pass()):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            start = [*above, *filter(None, [node.module])]
            yield from (".".join([*start, alias.name]) for alias in node.names)


def _installed_text(module: str) -> bytes:
    """Nothing for a library's module, so that its upgrades do not begin a new record."""
    top, *inner = module.split(".")
    try:
        spec = None if top == "lagbook" else find_spec(top)
        for name in inner:
            spec = spec and PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
        path = Path(spec.origin or "") if spec else Path()
        return (
            path.read_bytes() if path.suffix == ".py" and not _THIRD_PARTY & {*path.parts} else b""
        )
    except (ImportError, KeyError, OSError, ValueError):
        return b""


def _tree(text: bytes) -> ast.Module | None:
    """A file's syntax without its docstrings, or None if it has an error."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return tree


def _bare(text: bytes) -> bytes:
    """A file without comments, and spaced in one way."""
    tree = _tree(text)
    return text if tree is None else ast.unparse(tree).encode(errors="backslashreplace")
