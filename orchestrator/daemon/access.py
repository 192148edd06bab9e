"""Who may ask what. This is decided before a request's body is read."""

import hashlib
import hmac

from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from orchestrator.daemon.templates import page

OPEN = {("GET", "/healthz"), ("GET", "/metrics"), ("POST", "/login")}
MOST_JSON_BYTES = 5_000_000
MOST_LOGIN_BYTES = 2000


def pass_for(token: str) -> str:
    """What a browser gets in place of the token. It only reads, since cookies also go to the host's other ports."""
    return hmac.new(token.encode(), b"page", hashlib.sha256).hexdigest()


def cookie_name(request: Request) -> str:
    return f"orchestrator_{request.url.port or 0}"


def matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.strip().encode(errors="replace"), secret.encode())


def is_from_elsewhere(request: Request) -> bool:
    """Whether a browser says that another site, or another port, made the request."""
    return request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")


class Gate:
    def __init__(self, app: ASGIApp, token: str, most_upload_bytes: int) -> None:
        self._app, self._token, self._most_upload_bytes = app, token, most_upload_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        has_pass = matches(request.cookies.get(cookie_name(request), ""), pass_for(self._token))
        if scheme.lower() == "bearer" and matches(given, self._token):
            limit = self._most_upload_bytes if request.method == "PUT" else MOST_JSON_BYTES
        elif (request.method, scope["path"]) in OPEN or (
            request.method == "GET" and has_pass and not is_from_elsewhere(request)
        ):
            limit = MOST_LOGIN_BYTES
        else:
            await _refusal(scope["path"])(scope, receive, send)
            return
        await RequestBodyLimitMiddleware(self._app, limit)(scope, receive, send)


def _refusal(path: str) -> Response:
    if path == "/" or path.endswith("/report.html"):
        return page("login.html", status_code=401)
    detail = "The daemon wants its token, as `Authorization: Bearer TOKEN`. It is in its ORCHESTRATOR_HOME/token."
    return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
