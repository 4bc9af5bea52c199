"""Reading lagbook.toml."""

import tomllib
from pathlib import Path

from lagbook.config.resolved import Config, parse
from lagbook.errors import InputError


def load(path: Path) -> Config:
    try:
        return parse(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        raise InputError(
            f"There is no {path.name} in {path.parent}. Run `lagbook init AAPL MSFT` there, "
            "or name the workspace with -C DIR."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Text goes in straight quotes; "
            "a path with backslashes in single ones."
        ) from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
