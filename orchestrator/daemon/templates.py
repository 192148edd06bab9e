"""The daemon's pages, which have no scripts and cannot be framed."""

from pathlib import Path

import jinja2
from starlette.responses import HTMLResponse

from orchestrator.display import status_screen
from orchestrator.report.page import ASSETS

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([Path(__file__).with_name("assets"), ASSETS]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
HEADERS = {"Content-Security-Policy": POLICY, "Cache-Control": "no-store"}


def page(name: str, *, status_code: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(name).render(say=status_screen, **values), status_code, HEADERS)
