"""Rendering the templates. Every value is escaped unless it is one of the static files."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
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


def compiled(template: str) -> Template:
    return _TEMPLATES.get_template(f"{template}.html.j2")


def render(template: str, **values: object) -> str:
    return compiled(template).render(values)
