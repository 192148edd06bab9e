"""What a browser sees: the runs, and their reports."""

from urllib.parse import parse_qs

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, PlainTextResponse, RedirectResponse, Response

from models.settings import DAY_S
from orchestrator.batches.ledger import Ledger
from orchestrator.client.following import read_on
from orchestrator.daemon import access
from orchestrator.daemon.context import Daemon
from orchestrator.daemon.templates import page
from orchestrator.results.publishing import REPORT

router = APIRouter(include_in_schema=False)
RUNS_SHOWN = 50
PASS_DAYS = 30
# The sandbox gives a report an origin of its own, so that nothing in it could act as this page.
FOREIGN = {"Content-Security-Policy": "sandbox allow-scripts allow-downloads; frame-ancestors 'none'"}


@router.get("/")
def runs(daemon: Daemon) -> Response:
    ledger = Ledger(daemon.desk.history.database)
    schedules = [(name, due, ledger.last_summary(name)) for name, due in daemon.clock.next_times().items()]
    return page("runs.html", overview=daemon.desk.overview(RUNS_SHOWN), ready=daemon.keeper.ready, schedules=schedules)


@router.post("/login")
async def login(request: Request, daemon: Daemon) -> Response:
    given = parse_qs((await request.body()).decode(errors="replace")).get("token", [""])[0]
    if access.is_from_elsewhere(request) or not access.matches(given, daemon.token):
        return page("login.html", status_code=401, wrong=True)
    response = RedirectResponse("./", 303)
    response.set_cookie(
        access.cookie_name(request),
        access.pass_for(daemon.token),
        max_age=PASS_DAYS * DAY_S,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return response


@router.get(f"/runs/{{run}}/{REPORT}")
def report(run: str, daemon: Daemon) -> Response:
    return FileResponse(daemon.desk.results(daemon.desk.get(run), None) / REPORT, headers=FOREIGN)


@router.get("/runs/{run}/log")
def log(run: str, daemon: Daemon) -> Response:
    lines: list[str] = []
    read_on(daemon.desk, daemon.desk.get(run), 0, lines.append)
    return PlainTextResponse("\n".join(lines), headers=FOREIGN | {"X-Content-Type-Options": "nosniff"})
