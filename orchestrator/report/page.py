"""The page: tables as HTML, and what is drawn as compressed blocks that its script unpacks."""

import base64
import gzip
import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import jinja2
from markupsafe import Markup

from orchestrator.display import figures
from orchestrator.report.charts import chart_data, stage_times
from orchestrator.results.contents import Contents
from orchestrator.results.summary import Summary

MOST_BYTES = 9_000_000
"""For all that is drawn, and its tables. That leaves the page under 10 MB."""
ASSETS = Path(__file__).with_name("assets")
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)
TEMPLATES.globals["figures"] = figures


@dataclass
class _Page:
    blocks: dict[str, str] = field(default_factory=dict)
    """By a hash of their content, so that what variants share is there once."""
    sections: dict[str, Markup] = field(default_factory=dict)

    def fits(self, blocks: dict[str, str], section: str) -> bool:
        parts = (*(self.blocks | blocks).values(), *self.sections.values(), section)
        return sum(map(len, parts)) <= MOST_BYTES


def render(summary: Summary, contents: Contents) -> str:
    """Variants get their details in order, for as long as there is room."""
    page = _Page({"plotly": _plotly()})
    simulations, count_fits = defaultdict(list), dict[str, Path]()
    for simulation in summary["simulations"]:
        simulations[simulation["variant"]].append(simulation)
    for part in contents.tables.get("count_fit", ()):
        count_fits.setdefault(part.variant, part.folder)
    for variant in summary["variants"]:
        name = variant["name"]
        packed = {view: path.read_bytes() for view, path in contents.views[name].items()}
        packed["charts"] = gzip.compress(json.dumps(chart_data(variant, count_fits.get(name))).encode(), mtime=0)
        for left_out in ((), ("roads", "traffic"), ("roads", "traffic", "sensors")):
            ids = {view: hashlib.sha256(it).hexdigest()[:16] for view, it in packed.items() if view not in left_out}
            blocks = {block: _text(packed[view]) for view, block in ids.items()}
            section = TEMPLATES.get_template("variant.html").render(
                variant=variant, simulations=simulations[name], views=ids, too_large=bool(left_out)
            )
            if page.fits(blocks, section):
                page.blocks |= blocks
                page.sections[name] = Markup(section)
                break
        else:
            break
    return TEMPLATES.get_template("report.html").render(
        summary=summary,
        page=page,
        stages=stage_times(summary),
        scenario=json.dumps(summary["scenario"], indent=2, ensure_ascii=False),
    )


@cache
def _plotly() -> str:
    script = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    return _text(gzip.compress(script.read_bytes(), 3, mtime=0))


def _text(packed: bytes) -> str:
    return base64.b64encode(packed).decode()
