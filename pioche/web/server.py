"""The routes over HTTP, on loopback.

A search has a thread of its own, so that it never holds up a move, and lives as long as its
request: a browser cancels it by hanging up. Its response is JSON Lines: {"waiting": "thinking" or
"compiling"} now and then, and at last {"result": ...} or a refusal. With every slot taken it ends
after one "waiting", and the browser asks again.
"""

import asyncio
import errno
import json
import mimetypes
import re
import socket
import threading
import traceback
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from pioche.engine.errors import Message, PiocheError, worded
from pioche.engine.jit.kernel import is_compiling
from pioche.web import exports
from pioche.web.freecell import warm_up
from pioche.web.routes import all_routes, answer, made_files, route_at
from pioche.web.saves import Saves

MAX_BODY = 128 * 2**10
MAX_SEARCHES = 4  # A browser opens six connections to a host, and moves need the others.

_LARGER_BODIES = {
    "/api/games/import": 2 * exports.MAX_BYTES,  # Its quotes are escaped.
    "/api/freecell/picture": 20 * 2**20,  # The pixels that picture.js sends at most.
}
_LOOPBACK = "127.0.0.1"
_MOST_CONNECTIONS = 200
_BEAT_SECONDS = 0.2
# Any port, so that a forwarded one works. A site that points its own name at 127.0.0.1 fails here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # Or an upgrade would run last version's modules.
}
# Windows' registry may give others, and a browser then refuses the file.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}

Work = Callable[[threading.Event], tuple[int, Any]]


def serve(port: int, games: Path, listening: Callable[[str], object]) -> None:
    """Serve until interrupted. `listening` gets the address as soon as a browser may open it."""
    with listen(port) as listener, closing(Saves(games)) as saves:
        server = Server(saves)
        listening(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/")
        threading.Thread(target=warm_up, args=[threading.Event()], daemon=True).start()
        server.run([listener])


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"is refused ({error.strerror})"
        raise PiocheError(
            f"Port {port} {cause}. If Pioche is running already, open http://{_LOOPBACK}:{port}/; "
            "or choose another port, such as 0 for any free one."
        ) from None
    # Connections inherit it. Without it, each response would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    def __init__(self, saves: Saves) -> None:
        config = uvicorn.Config(
            _guarded(_application(saves)),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            limit_concurrency=_MOST_CONNECTIONS,
            headers=list(_RESPONSE_HEADERS.items()),
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn would wait for the searches' responses. Hanging up cancels them.
        for connection in list(self.server_state.connections):
            connection.transport.close()
        await super().shutdown(sockets)


def _application(saves: Saves) -> FastAPI:
    slots = threading.BoundedSemaphore(MAX_SEARCHES)

    async def call_route(request: Request) -> Response:
        path = request.url.path.removeprefix("/api/")
        work = partial(answer, path, await request.body(), saves, _language(request.headers))
        if route_at(path).searches:
            return StreamingResponse(_search(work, slots), media_type="application/x-ndjson")
        status, reply = await run_in_threadpool(work, threading.Event())
        return JSONResponse(reply, status)

    def send_file(request: Request) -> Response:
        file = Path(request.url.path)
        return Response(made_files()[file.name], media_type=_MEDIA_TYPES[file.suffix])

    app = FastAPI(openapi_url=None)
    for path in all_routes():
        app.add_route(f"/api/{path}", call_route, ["POST"])
    for name in made_files():
        app.add_route(f"/{name}", send_file)
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _language(headers: Headers) -> str:
    """The page sends the language of its switch."""
    return "fr" if headers.get("accept-language", "").startswith("fr") else "en"


def _guarded(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers, respond = Headers(scope=scope), app
        if refusal := _refusal(scope["path"], headers):
            status, message = refusal
            respond = JSONResponse({"error": worded(message, language=_language(headers))}, status)
        await respond(scope, receive, send)

    return guarded


def _refusal(path: str, headers: Headers) -> tuple[int, str] | None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return 403, "Pioche answers only at 127.0.0.1 and localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Pioche answers only its own pages."
    if "transfer-encoding" in headers:
        return 411, "A request must state its length."
    limit = _LARGER_BODIES.get(path, MAX_BODY)
    if int(headers.get("content-length", 0)) > limit:
        return 413, Message("request_too_large", limit=limit // 2**10)
    return None


async def _search(work: Work, slots: threading.Semaphore) -> AsyncIterator[str]:
    def run() -> None:
        try:
            outcome.set_result(work(stop))
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # They hold the search's tables.
            outcome.set_exception(error)
        finally:
            slots.release()

    if not slots.acquire(blocking=False):
        yield _waiting()
        return
    stop, outcome = threading.Event(), Future[tuple[int, Any]]()
    outcome.set_running_or_notify_cancel()
    # A daemon, since compiling cannot be stopped and Ctrl-C should not wait for it.
    threading.Thread(target=run, daemon=True).start()
    awaited = asyncio.wrap_future(outcome)
    try:
        while not (await asyncio.wait([awaited], timeout=_BEAT_SECONDS))[0]:
            yield _waiting()
        status, reply = awaited.result()
        yield json.dumps({"result": reply} if status == 200 else reply) + "\n"
    finally:
        stop.set()
        awaited.cancel()


def _waiting() -> str:
    return json.dumps({"waiting": "compiling" if is_compiling() else "thinking"}) + "\n"
