"""The daemon's routes put together, behind the gate."""

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, ProcessCollector, generate_latest

from models.errors import InputError, RunError
from orchestrator.daemon import api, pages
from orchestrator.daemon.access import Gate
from orchestrator.daemon.context import Context
from orchestrator.daemon.metrics import Metrics
from orchestrator.disk import FullDiskError
from orchestrator.queue.history import QueueFullError, UnknownRunError

STATUSES = {UnknownRunError: 404, InputError: 422, QueueFullError: 429, FullDiskError: 507, RunError: 500}


def make_app(context: Context) -> FastAPI:
    # FastAPI's own pages for the description would load their scripts from the web.
    app = FastAPI(title="orchestrator", version=version("orchestrator"), docs_url=None, redoc_url=None)
    app.state.context = context
    app.add_middleware(Gate, context.token, context.machine.max_upload_mb * 1_000_000)
    app.include_router(api.router)
    app.include_router(pages.router)
    for kind in STATUSES:
        app.add_exception_handler(kind, _explain)
    registry = CollectorRegistry(auto_describe=False)
    registry.register(Metrics(context))
    ProcessCollector("orchestrator", registry=registry)

    @app.get("/healthz")
    async def healthz() -> JSONResponse:
        """200 once Ray takes work, and 503 before that."""
        is_ready = context.keeper.ready is not None
        return JSONResponse({"status": "ready" if is_ready else "starting"}, 200 if is_ready else 503)

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app


async def _explain(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, next(it for kind, it in STATUSES.items() if isinstance(error, kind)))
