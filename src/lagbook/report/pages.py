"""Rendering the templates. Every value is escaped unless it is one of the static files."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

_HERE = Path(__file__).parent
_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["static"] = lambda name: Markup(
    (_HERE / "static" / name).read_text(encoding="utf-8")
)
_TEMPLATES.filters["ord"] = ord


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html.j2").render(values)
