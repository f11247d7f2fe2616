"""The Jinja2 environment that renders the self-contained HTML pages in templates/."""

import json
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..text import sanitize_text

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATE_DIRECTORY),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
# `{% include %}` would parse the braces of CSS and JavaScript as template syntax.
_ENVIRONMENT.globals["read_asset"] = lambda file_name: (TEMPLATE_DIRECTORY / file_name).read_text("utf-8")


def render_page(template_name: str, title: str, data: object, **context: object) -> str:
    """Render a template that extends base.html, and embed `data` as JSON for its scripts."""
    data_json = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # Without a literal "<", no name in the data can close the <script> element.
    data_json = data_json.replace("<", "\\u003c")
    return render_template(template_name, title=sanitize_text(title), data_json=data_json, **context)


def render_template(template_name: str, **context: object) -> str:
    """Render a template, escaping the values of `context`."""
    return _ENVIRONMENT.get_template(template_name).render(context)
