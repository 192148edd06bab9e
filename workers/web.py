"""HTTP, for the few commands in which the user asks for a download."""

from importlib.metadata import version

import requests
from requests.adapters import HTTPAdapter, Retry


def session(*, retries: int, backoff_s: float) -> requests.Session:
    """Tries again when the server is busy, after its Retry-After if it gives one. No connection fails at once."""
    retry = Retry(
        total=retries, connect=0, backoff_factor=backoff_s, status_forcelist=(429, 502, 503, 504), allowed_methods=None
    )
    client = requests.Session()
    client.headers["User-Agent"] = f"orchestrator/{version('orchestrator')} (traffic simulation)"
    for scheme in ("http://", "https://"):
        client.mount(scheme, HTTPAdapter(max_retries=retry))
    return client
