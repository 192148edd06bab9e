"""The client of a daemon's HTTP API."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter, Retry

from models.errors import InputError, RunError
from orchestrator.machine import Machine
from orchestrator.order import Order
from orchestrator.queue.runs import LogPart, Overview, Run, folder_name
from orchestrator.results.publishing import SUMMARY, publishing, write_summary

TIMEOUTS_S = (10, 600)
PATIENT = Retry(total=60, backoff_factor=0.5, backoff_max=5, status_forcelist=(502, 503, 504))
"""Once a daemon has answered, it may be away for five minutes. A submission is not sent twice."""


class RemoteDesk:
    poll_s = 0.5

    def __init__(self, machine: Machine) -> None:
        self._url, self._home, self._session = str(machine.url).rstrip("/"), machine.home, requests.Session()
        try:
            token = machine.token.get_secret_value() if machine.token else Path(machine.token_file or "").read_text()
        except (OSError, ValueError) as error:
            raise InputError(f"ORCHESTRATOR_TOKEN_FILE cannot be read: {error}") from None

        def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {quote(token.strip(), safe='+/=')}"
            return request

        self._session.auth, self._adapter = authorise, HTTPAdapter()
        self._session.mount(self._url, self._adapter)

    def submit(self, order: Order, digests: Mapping[Path, str]) -> str:
        """Uploads the files that the daemon does not have yet. Returns the run's id."""
        missing = set(self._ask("POST", "files/missing", json=list(digests.values())).json())
        for digest, path in {digest: path for path, digest in digests.items() if digest in missing}.items():
            with path.open("rb") as file:
                self._ask("PUT", f"files/{digest}", data=file, about=path)
        body = order.model_dump(mode="json") | {"files": {str(path): it for path, it in digests.items()}}
        return Run.model_validate_json(self._ask("POST", "runs", json=body).content).id

    def get(self, named: str) -> Run:
        return Run.model_validate_json(self._ask("GET", f"runs/{quote(named, safe='')}").content)

    def overview(self, limit: int) -> Overview:
        return Overview.model_validate_json(self._ask("GET", "runs", params={"limit": limit}).content)

    def log(self, run: Run, offset: int) -> LogPart:
        return LogPart.model_validate_json(self._ask("GET", f"runs/{run.id}/log", params={"offset": offset}).content)

    def cancel(self, named: str) -> Run:
        return Run.model_validate_json(self._ask("POST", f"runs/{self.get(named).id}/cancel").content)

    def results(self, run: Run, out: Path | None) -> Path:
        folder = out or self._home / "runs" / folder_name(run.id)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with self._ask("GET", f"runs/{run.id}/results", stream=True) as reply, TemporaryFile(dir=folder.parent) as file:
            try:
                file.writelines(reply.iter_content(2**20))
                archive = zipfile.ZipFile(file)
                summary = json.loads(archive.read(SUMMARY))
                with publishing(folder, summary["fingerprint"]) as draft:
                    archive.extractall(draft)
                    # What was a link has become a copy.
                    write_summary(draft, summary)
            except (zipfile.BadZipFile, requests.RequestException) as error:
                advice = f"Try `orchestrator fetch {run.id}`."
                raise RunError(f"The results did not arrive whole ({error}). {advice}") from None
        return folder

    def has_daemon(self) -> bool:
        return True

    def _ask(self, method: str, path: str, *, about: Path | None = None, **options: Any) -> requests.Response:
        try:
            reply = self._session.request(
                method, f"{self._url}/api/{path}", timeout=TIMEOUTS_S, allow_redirects=False, **options
            )
        except requests.RequestException as error:
            raise RunError(f"The daemon at {self._url} does not answer: {error}") from None
        self._adapter.max_retries = PATIENT
        if reply.status_code == requests.codes.request_entity_too_large:
            raise InputError(f"{about or 'The request'} is over the daemon's limit (ORCHESTRATOR_MAX_UPLOAD_MB).")
        if reply.status_code >= requests.codes.multiple_choices:
            is_json = reply.headers.get("Content-Type") == "application/json"
            said = reply.json().get("detail") if is_json else f"{self._url} answers {reply.status_code} {reply.reason}."
            raise (InputError if reply.status_code in (401, 404, 422) else RunError)(str(said))
        return reply
