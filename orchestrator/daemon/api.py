"""The HTTP API. It knows only uploads: no request can name a file of the daemon's machine."""

import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query, Request
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.security import HTTPBearer
from pydantic import Field, StringConstraints

from orchestrator import disk
from orchestrator.batches.ledger import Ledger
from orchestrator.client import intake
from orchestrator.daemon.context import Daemon
from orchestrator.order import Order
from orchestrator.queue.runs import LogPart, Overview, Run

SHA256 = r"^[0-9a-f]{64}$"
MOST_FILES = 20_000
Digest = Annotated[str, StringConstraints(pattern=SHA256)]
# `access.Gate` has checked the token. This only puts it into the OpenAPI description.
router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))])


class Upload(Order):
    files: dict[Path, Digest] = Field(min_length=1, max_length=MOST_FILES)
    """The SHA-256 of the scenario file and of each file that it needs, by the path under which it is named."""


@router.post("/files/missing")
def missing_files(digests: Annotated[list[Digest], Body(max_length=MOST_FILES)], daemon: Daemon) -> list[str]:
    """Those of these contents that have to be uploaded."""
    return [it for it in digests if not daemon.desk.history.snapshots.has(it)]


@router.put("/files/{digest}", status_code=204)
async def upload_file(digest: Annotated[str, InPath(pattern=SHA256)], request: Request, daemon: Daemon) -> None:
    """The body is the file. It is kept for an hour, and as long as a run needs it."""
    snapshots = daemon.desk.history.snapshots
    with snapshots.adding() as draft:
        with draft.open("wb") as file:
            async for chunk in request.stream():
                disk.require_room(draft.parent)
                file.write(chunk)
        await run_in_threadpool(snapshots.keep, draft, digest)


@router.post("/runs", status_code=201)
def submit(upload: Upload, daemon: Daemon) -> Run:
    """Check an uploaded scenario and queue it."""
    return daemon.desk.get(
        intake.add_upload(daemon.desk.history, daemon.machine, upload.narrowed_to(Order), upload.files)
    )


@router.get("/runs")
def overview(daemon: Daemon, limit: Annotated[int, Query(ge=1, le=10_000)] = 20) -> Overview:
    """Up to `limit` each of the running, the queued and the ended runs."""
    return daemon.desk.overview(limit)


@router.get("/runs/{run}")
def status(run: str, daemon: Daemon) -> Run:
    """By its id, or the latest of a scenario's name."""
    return daemon.desk.get(run)


@router.get("/runs/{run}/log")
def log(run: str, daemon: Daemon, offset: Annotated[int, Query(ge=0, lt=2**48)] = 0) -> LogPart:
    """To follow it, ask again with the offset that comes back."""
    return daemon.desk.log(daemon.desk.get(run), offset)


@router.post("/runs/{run}/cancel")
def cancel(run: str, daemon: Daemon) -> Run:
    return daemon.desk.cancel(run)


@router.get("/runs/{run}/results", response_class=StreamingResponse)
def results(run: str, daemon: Daemon) -> StreamingResponse:
    """The run's folder as a zip archive, with copies in the place of links."""
    folder, file = daemon.desk.results(daemon.desk.get(run), None), TemporaryFile(dir=daemon.machine.home)  # noqa: SIM115
    with zipfile.ZipFile(file, "w") as archive:
        for place, folders, files in os.walk(folder, followlinks=True):
            for path in (Path(place, name) for name in (*folders, *files)):
                archive.write(path, path.relative_to(folder))
    size = file.tell()

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(chunks(), media_type="application/zip", headers={"Content-Length": str(size)})


@router.get("/batches")
def batches(daemon: Daemon, limit: Annotated[int, Query(ge=1, le=1000)] = 20) -> list[dict[str, Any]]:
    """The summaries of the latest batches."""
    return Ledger(daemon.desk.history.database).summaries(limit)
