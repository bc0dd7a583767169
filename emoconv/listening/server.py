"""The listening test's pages. They are plain forms, and name a trial only by its position."""

import logging
import secrets
import socket
from functools import partial
from typing import Annotated, Any, Literal

import jinja2
import uvicorn
from fastapi import FastAPI, Form, Path, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse, Response

from emoconv.errors import EmoconvError
from emoconv.listening.design import choose_trials
from emoconv.listening.store import RatingStore
from emoconv.util.files import text_digest
from emoconv.util.serving import local_only

log = logging.getLogger(__name__)

_YEAR_SECONDS = 365 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; media-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:; form-action 'self'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}
# A file's own time and tag would show which samples were made together, and which is which.
_SOUND_HEADERS = _HEADERS | {"etag": '"sound"', "last-modified": "Thu, 01 Jan 1970 00:00:00 GMT"}
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("emoconv.listening"), autoescape=True)

Position = Annotated[int, Path(ge=1, le=10**6)]


def _page(name: str, status: int = 200, **context: Any) -> Response:
    return HTMLResponse(_TEMPLATES.get_template(f"{name}.html").render(context), status, _HEADERS)


def _to_listener(token: str) -> Response:
    return RedirectResponse(f"/listener/{token}", 303)


def listening_app(store: RatingStore, host: str) -> FastAPI:
    app = FastAPI(openapi_url=None, middleware=local_only(host))
    # Cookies ignore ports, so two tests on one machine need two names.
    cookie = f"listener-{text_digest(str(store.path.resolve()))[:8]}"
    unknown = partial(
        _page, "problem", 404, problem="This address belongs to no listener or trial."
    )

    @app.get("/")
    def welcome(request: Request, new: bool = False) -> Response:
        token = request.cookies.get(cookie, "")
        return _to_listener(token) if store.progress(token) and not new else _page("welcome")

    @app.post("/")
    def begin() -> Response:
        token = secrets.token_urlsafe(16)
        store.enrol(token, partial(choose_trials, count=store.settings["trials"]))
        response = _to_listener(token)
        response.set_cookie(cookie, token, _YEAR_SECONDS, httponly=True, samesite="lax")
        return response

    @app.get("/listener/{token}")
    def trial(token: str) -> Response:
        if not (progress := store.progress(token)):
            return unknown()
        return _page("trial" if progress.position else "thanks", token=token, **progress._asdict())

    @app.post("/listener/{token}/{position}")
    def rate(
        token: str,
        position: Position,
        naturalness: Annotated[int, Form(ge=1, le=5)],
        arousal: Annotated[int, Form(ge=1, le=7)],
        speaker: Annotated[Literal["same", "different"], Form()],
    ) -> Response:
        if not (progress := store.progress(token)):
            return unknown()
        if position == progress.position:
            store.rate(token, position, naturalness, arousal, speaker == "same")
        return _to_listener(token)

    @app.get("/listener/{token}/{position}/{role}.wav")
    def sound(token: str, position: Position, role: str) -> Response:
        path = store.sounds(token, position).get(role)
        return (
            FileResponse(path, headers=_SOUND_HEADERS, media_type="audio/wav")
            if path
            else unknown()
        )

    @app.exception_handler(RequestValidationError)
    def incomplete(request: Request, error: Exception) -> Response:
        return _page(
            "problem", 400, problem="Nothing was saved. Go back and answer all three questions."
        )

    @app.exception_handler(EmoconvError)
    def unavailable(request: Request, error: Exception) -> Response:
        log.error(error)
        return _page("problem", 503, problem="This was not saved. Go back and try again.")

    return app


def serve_test(store: RatingStore, host: str, listener: socket.socket) -> None:
    # No access log: it would hold each listener's private address.
    config = uvicorn.Config(listening_app(store, host), log_level="warning", access_log=False)
    print(f"http://{host}:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(config).run([listener])
