"""The HTTP side: who gets an answer, the page's files, and handing its calls to the worker.

The token is the first step of every URL. A cookie would also go to every other server on this machine.
"""

import asyncio
import functools
import json
import secrets
import socket
import threading
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from structops.web.api import Api
from structops.web.calls import CALLS, WRITING
from structops.web.worker import Job, Worker

HOST = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
# Python would ask the Windows registry, where other programs often make scripts plain text.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    # With Trusted Types, the browser itself refuses to make markup or a script out of any text.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Server:
    def __init__(self, api: Api, worker: Worker, port: int) -> None:
        self._api, self._worker = api, worker
        self._socket = socket.create_server((HOST, port))
        self._host = f"{HOST}:{self._socket.getsockname()[1]}".removesuffix(":80")
        self._token = secrets.token_urlsafe(24)
        self.link = f"http://{self._host}/{self._token}/"
        self._jobs: dict[str, Job] = {}
        routes = [
            Route("/{token}/", self._file),
            Route("/{token}/{name}", self._file),
            Route("/{token}/api/{name}", self._call, methods=["POST"]),
            Route("/{token}/jobs/{id}", self._progress, methods=["GET", "DELETE"]),
        ]
        self._app = Starlette(routes=routes)

    def start(self) -> None:
        """On a thread of its own, which ends with the process."""
        config = uvicorn.Config(
            self._guarded,
            interface="asgi3",
            log_level="critical",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            headers=list(_HEADERS.items()),
        )
        threading.Thread(target=uvicorn.Server(config).run, args=([self._socket],), daemon=True).start()

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, token = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0]
        is_ours = headers.getlist("host") == [self._host] and {*headers.getlist("origin")} <= {f"http://{self._host}"}
        if is_ours and secrets.compare_digest(token.encode("utf-8", "replace"), self._token.encode()):
            await self._app(scope, receive, send)
        else:
            await PlainTextResponse("Open the link that `structops ui` printed.", 403)(scope, receive, send)

    async def _file(self, request: Request) -> Response:
        files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _MEDIA_TYPES}
        if path := files.get(request.path_params.get("name", "index.html")):
            return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])
        return PlainTextResponse("Not found", 404)

    async def _call(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in CALLS:
            return PlainTextResponse("Not found", 404)
        job = Job(functools.partial(self._api.answer, name, await request.body()), name not in WRITING)
        self._jobs[key := request.query_params.get("job", "")] = job
        self._worker.submit(job)
        try:
            return _json(await asyncio.shield(asyncio.wrap_future(job.result)))
        finally:
            self._jobs.pop(key, None)

    async def _progress(self, request: Request) -> Response:
        if not (job := self._jobs.get(request.path_params["id"])):
            return _json(None)
        if request.method == "DELETE":
            self._worker.cancel(job)
        return _json({"done": job.done, "total": job.total, "cancellable": job.is_interruptible or job.total > 0})


def _json(data: object) -> Response:
    """In ASCII, since a file's text may hold half a surrogate pair."""
    return Response(json.dumps(data), media_type="application/json")
