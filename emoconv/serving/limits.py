"""What a server refuses, before it has spent anything on it."""

import asyncio
import time
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PATIENCE_SECONDS = 30  # with a client that neither sends nor reads
_SAMPLES_A_SECOND = 2 * 48_000
_SLOWEST_BYTES = 16_000  # a second, of an upload, so that a trickle holds no place


class Limits(NamedTuple):
    megabytes: int
    minutes: int
    clients: int

    @property
    def samples(self) -> int:
        """Of all a recording's channels, once decoded: a small file may unpack to gigabytes."""
        return 60 * self.minutes * _SAMPLES_A_SECOND

    def __str__(self) -> str:
        recording = f"{self.megabytes} MB and {self.minutes} minutes of 48 kHz stereo a recording"
        return f"{recording}, and {self.clients} clients at once"


class Guard:
    """Middleware."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits, self._clients = app, limits, 0
        self._too_large = f"an upload has at most {limits.megabytes} MB"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        if refusal := self._refusal(Headers(scope=scope)):
            await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
            return

        async def send_in_time(message: Message) -> None:
            await asyncio.wait_for(send(message), PATIENCE_SECONDS)

        self._clients += 1
        try:
            await self._app(scope, self._limited(receive), send_in_time)
        except TimeoutError:
            pass  # it has stopped reading
        finally:
            self._clients -= 1

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        # A browser lets any page post a form or open a WebSocket, but names that page.
        if "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host"):
            return 403, "other sites' pages may not use this server"
        if int(headers.get("content-length", 0)) > self._limits.megabytes * 1e6:
            return 413, self._too_large
        if self._clients >= self._limits.clients:
            return 503, f"the server has {self._limits.clients} clients already; try again"
        return None

    def _limited(self, receive: Receive) -> Receive:
        size, start, uploading = 0, time.monotonic(), True

        async def limited() -> Message:
            nonlocal size, uploading
            if not uploading:
                return await receive()
            left = start + PATIENCE_SECONDS + size / _SLOWEST_BYTES - time.monotonic()
            try:
                message = await asyncio.wait_for(receive(), min(left, PATIENCE_SECONDS))
            except TimeoutError:
                raise HTTPException(408, "the upload is too slow") from None
            size = size + len(message.get("body", b""))
            uploading = message.get("more_body", False)
            if size > self._limits.megabytes * 1e6:
                raise HTTPException(413, self._too_large)
            return message

        return limited
