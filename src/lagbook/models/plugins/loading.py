"""Importing a model's class, from the text that came with it and not from a disk."""

import sys
from functools import reduce
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from lagbook.errors import nearest
from lagbook.models.plugins.code import PACKAGE, Code


class NotLoadedError(Exception):
    """The class is missing or has neither shape. The message is the whole reason."""


class _WorkspaceModules(MetaPathFinder, Loader):
    """Serves the package `models`, and each of its files by its bare name to its neighbours."""

    def __init__(self, code: Code) -> None:
        self._files, self._entry = code.files, code.module

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        inside = name.partition(".")[0] == PACKAGE
        full = name if inside else f"{PACKAGE}.{name}"
        holds_others = any(module.startswith(f"{full}.") for module in self._files)
        # models/xgboost.py must be able to import the library of that name.
        if not (full in self._files or holds_others) or (full == self._entry and not inside):
            return None
        return ModuleSpec(name, self, is_package=holds_others, loader_state=full)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        if found := self._files.get(module.__spec__.loader_state):
            if b"\0" in found[1]:
                raise NotLoadedError(
                    f"{PACKAGE}/{found[0].name} is not UTF-8 text: save it as UTF-8"
                )
            module.__file__ = str(found[0])
            exec(compile(found[1], module.__file__, "exec"), vars(module))


def load(code: Code) -> Any:
    """The class. A workspace's files stay imported, so this is for the model's own process."""
    if code.given is not None:
        return code.given
    if code.files and code.module not in sys.modules:
        sys.meta_path.insert(0, _WorkspaceModules(code))
    try:
        module = import_module(code.module)
    except ModuleNotFoundError as error:
        if not f"{code.module}.".startswith(f"{error.name}."):
            raise
        file = code.module.removeprefix(f"{PACKAGE}.").replace(".", "/")
        raise NotLoadedError(
            f"there is no {PACKAGE}/{file}.py in the workspace, and no installed module "
            f"{code.module}"
        ) from None
    try:
        return reduce(getattr, code.name.split("."), module)
    except AttributeError:
        classes = [name for name, thing in vars(module).items() if isinstance(thing, type)]
        hint = nearest(code.name, classes) if classes else ""
        raise NotLoadedError(f"{code.module} has no class {code.name}. {hint}".strip()) from None
