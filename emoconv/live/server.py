"""Conversion, recognition and the stream for other programs. No audio outlasts its request."""

import asyncio
import socket
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Annotated, Any, Literal

import torch
import uvicorn
from fastapi import FastAPI, Query, Request, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from jinja2 import Environment, PackageLoader
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect

from emoconv import __version__
from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import read_file_object
from emoconv.converters.base import Converter
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError, describe_invalid
from emoconv.live.limits import PATIENCE_SECONDS, Guard, Limits
from emoconv.live.pcm import PcmStream
from emoconv.recognition.base import Recognizer
from emoconv.util.serving import local_only

_MESSAGE_BYTES, _CHUNK_BYTES = 2**20, 2**16
_MEDIA_TYPES = {"wav": "audio/wav", "flac": "audio/flac", "mp3": "audio/mpeg", "m4a": "audio/mp4"}
_MEDIA_TYPES |= {"ogg": "audio/ogg", "opus": "audio/ogg"}
_FILE = {"schema": {"type": "string", "format": "binary"}}
_FORM = {"schema": {"type": "object", "properties": {"file": _FILE["schema"]}}}
_UPLOAD = {"requestBody": {"content": {"audio/*": _FILE, "multipart/form-data": _FORM}}}
_REFUSED = 1008  # a WebSocket's code for a message that is against the rules


class Aim(BaseModel):
    """A target's fields, but for those that would name a file of this machine."""

    model_config = ConfigDict(extra="forbid")

    arousal: float | None = Field(None, description="a level from 1 (calm) to 7 (excited)")
    shift: float | None = Field(None, description="levels up or down from its own")
    curve: str | None = Field(None, description="seconds:level points, such as 0:2,3.5:6")
    emotion: str | None = Field(None, description="such as sad; alone or at a level")
    strength: float | None = Field(None, description="of the emotion, from 0 to 1")
    valence: float | None = Field(None, description="from 1 (negative) to 7 (positive)")
    pitch: float | None = Field(None, description="semitones up or down")
    loudness: str = Field("source", description="or natural, which follows the level")


class Order(Aim):
    rate: float | None = Field(None, description="times as fast")
    keep_duration: bool = Field(False, description="whether the timing stays")
    seed: int = Field(0, description="for converters that draw at random")
    start: float | None = Field(None, description="convert only from this second")
    end: float | None = Field(None, description="and only up to this one")
    format: Literal["wav", "flac", "mp3", "m4a", "ogg", "opus"] = Field(
        "wav", description="of the result"
    )


class Opening(Aim):
    sample_rate: int = 16_000


def serve(
    converter: Converter[Any],
    recognizer: Recognizer,
    limits: Limits,
    host: str,
    listener: socket.socket,
) -> None:
    torch.set_num_threads(1)  # each client has a thread
    config = uvicorn.Config(
        service(converter, recognizer, limits, host),
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws_max_size=_MESSAGE_BYTES,
        timeout_graceful_shutdown=3,
    )
    print(f"http://{host}:{listener.getsockname()[1]}", flush=True)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def service(
    converter: Converter[Any], recognizer: Recognizer, limits: Limits, host: str
) -> FastAPI:
    app = FastAPI(
        title="emoconv",
        version=__version__,
        description=f"It takes up to {limits}, and keeps no audio.",
        middleware=[*local_only(host), Middleware(Guard, limits=limits)],
        docs_url=None,  # FastAPI's own pages load their scripts from other sites
        redoc_url=None,
    )

    @app.exception_handler(EmoconvError)
    @app.exception_handler(ClientDisconnect)
    def refuse(_: Request, error: Exception) -> Response:
        return JSONResponse({"detail": str(error)}, 400)

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    def page() -> HTMLResponse:
        pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
        return HTMLResponse(pages.get_template("api.html").render(api=app.openapi()))

    @app.post("/convert", openapi_extra=_UPLOAD, response_class=StreamingResponse)
    async def convert(request: Request, order: Annotated[Order, Query()]) -> Response:
        """The result, with the headers X-Source-Arousal and X-Target-Arousal."""
        buffer, form = await _upload(request, limits)
        order = _validated(Order, order.model_dump(exclude_unset=True) | form)
        result = await run_in_threadpool(
            converter.convert, buffer, **order.model_dump(exclude={"format"})
        )
        file = tempfile.TemporaryFile()  # noqa: SIM115
        await run_in_threadpool(result.save, file, format=order.format)
        headers = {
            "X-Source-Arousal": f"{result.source_arousal:.2f}",
            "X-Target-Arousal": f"{result.target_arousal:.2f}",
            "Content-Length": str(file.tell()),
        }
        return StreamingResponse(
            _chunks(file), headers=headers, media_type=_MEDIA_TYPES[order.format]
        )

    @app.post("/recognize", openapi_extra=_UPLOAD)
    async def recognize(request: Request) -> dict[str, Any]:
        """Arousal, valence and dominance from 1 to 7, and each emotion's probability."""
        buffer, _ = await _upload(request, limits)
        rated = await run_in_threadpool(recognizer.recognize, buffer)
        return rated.columns() | {"categories": rated.categories}

    @app.websocket("/stream")
    async def stream(client: WebSocket) -> None:
        await client.accept()
        with suppress(WebSocketDisconnect):
            try:
                await _stream(client, converter)
            except (EmoconvError, TimeoutError) as error:
                await client.send_json(
                    {"detail": str(error) or f"nothing came for {PATIENCE_SECONDS} s"}
                )
                await client.close(_REFUSED)

    return app


async def _stream(client: WebSocket, converter: Converter[Any]) -> None:
    fields = _validated(Opening, dict(client.query_params)).model_dump()
    pcm = PcmStream(await run_in_threadpool(converter.stream, **fields))
    while True:
        message = await asyncio.wait_for(client.receive(), PATIENCE_SECONDS)
        if message["type"] == "websocket.disconnect":
            return
        if message.get("text") is None:
            await client.send_bytes(await run_in_threadpool(pcm.push, message["bytes"]))
        else:
            pcm.stream.change(Target(**_validated(Aim, message["text"]).model_dump()))


def _validated(kind: type[Aim], given: str | dict[str, Any]) -> Any:
    try:
        return (
            kind.model_validate_json(given)
            if isinstance(given, str)
            else kind.model_validate(given)
        )
    except ValidationError as error:
        raise EmoconvError(describe_invalid(error)) from error


async def _upload(request: Request, limits: Limits) -> tuple[AudioBuffer, dict[str, str]]:
    """The recording, which is the body or a form's one file, and the form's other fields."""

    async def read(file: IO[bytes]) -> AudioBuffer:
        file.seek(0)
        return await run_in_threadpool(read_file_object, file, "the upload", 60 * limits.minutes)

    if not request.headers.get("content-type", "").startswith("multipart/"):
        with tempfile.TemporaryFile() as body:
            async for chunk in request.stream():
                body.write(chunk)
            return await read(body), {}
    async with request.form(max_files=1) as form:
        if not (files := [each for each in form.values() if not isinstance(each, str)]):
            raise EmoconvError("the form has no file")
        return await read(files[0].file), {
            name: each for name, each in form.items() if isinstance(each, str) and each
        }


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(_CHUNK_BYTES), b"")
