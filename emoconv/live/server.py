"""Conversion, recognition and the stream for other programs. No audio outlasts its request."""

import socket
import tempfile
from collections.abc import Iterator
from typing import IO, Annotated, Any, cast

import torch
from fastapi import FastAPI, Query, Request, WebSocket
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, Response, StreamingResponse
from jinja2 import Environment, PackageLoader

from emoconv import __version__
from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import check_rate, resample
from emoconv.converters.base import Converter
from emoconv.emotion.target import EMOTION_FIELDS, LEVEL_FIELDS
from emoconv.errors import EmoconvError
from emoconv.live.pcm import USUAL_RATES, Encoding, encoded
from emoconv.live.requests import (
    REFUSALS,
    ConversionFields,
    SoundFields,
    listen_to,
    stream_to,
    target_of,
    uploads,
)
from emoconv.pipeline.conversion import Conversion
from emoconv.recognition.base import Recognizer
from emoconv.recognition.responder import reply_fields
from emoconv.serving.limits import Limits
from emoconv.serving.server import guards, run_server

_CHUNK_BYTES = 2**16
_MEDIA_TYPES = {
    "wav": "audio/wav",
    "flac": "audio/flac",
    "mp3": "audio/mpeg",
    "m4a": "audio/mp4",
    "ogg": "audio/ogg",
    "opus": "audio/ogg",
    "mulaw": "audio/PCMU",
    "alaw": "audio/PCMA",
    "pcm": "application/octet-stream",
}
_FILE = {"schema": {"type": "string", "format": "binary"}}
_FORM = {
    "schema": {
        "type": "object",
        "properties": dict.fromkeys(("file", "like", "respond_to"), _FILE["schema"]),
    }
}
_UPLOAD = {"requestBody": {"content": {"audio/*": _FILE, "multipart/form-data": _FORM}}}


def serve(
    converter: Converter[Any],
    recognizer: Recognizer,
    limits: Limits,
    host: str,
    listener: socket.socket,
) -> None:
    torch.set_num_threads(1)  # each client has a thread
    run_server(service(converter, recognizer, limits, host), host, listener)


def service(
    converter: Converter[Any], recognizer: Recognizer, limits: Limits, host: str
) -> FastAPI:
    app = FastAPI(
        title="emoconv",
        version=__version__,
        description=f"It takes up to {limits}, and keeps no audio.",
        middleware=guards(host, limits),
        docs_url=None,  # FastAPI's own pages load their scripts from other sites
        redoc_url=None,
        exception_handlers=REFUSALS,
    )

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    def page(request: Request) -> HTMLResponse:
        pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
        emotions = converter.controls.adjectives
        shown = {"api": app.openapi(), "emotions": emotions, "formats": [*_MEDIA_TYPES]}
        return HTMLResponse(pages.get_template("api.html").render(shown, host=request.url.netloc))

    @app.get("/health")
    def health() -> dict[str, str]:
        """Answers once the models are loaded, and with 503 while the server is full."""
        return {"status": "ok", "version": __version__}

    @app.post("/convert", openapi_extra=_UPLOAD, response_class=StreamingResponse)
    async def convert(request: Request, order: Annotated[ConversionFields, Query()]) -> Response:
        """The result, with the headers X-Source-Arousal and X-Target-Arousal."""
        sounds, order = await uploads(request, limits, order, beside=("like", "respond_to"))
        result = await run_in_threadpool(_converted, converter, recognizer, sounds, order)
        form = order.format or order.encoding or "wav"
        file = await run_in_threadpool(_stored, result, form, order)
        headers = {
            "X-Source-Arousal": f"{result.source_arousal:.2f}",
            "X-Target-Arousal": f"{result.target_arousal:.2f}",
            "Content-Length": str(file.tell()),
        }
        return StreamingResponse(_chunks(file), headers=headers, media_type=_MEDIA_TYPES[form])

    @app.post("/recognize", openapi_extra=_UPLOAD)
    async def recognize(
        request: Request, fields: Annotated[SoundFields, Query()]
    ) -> dict[str, Any]:
        """Arousal, valence and dominance from 1 to 7, and each emotion's probability."""
        sounds, _ = await uploads(request, limits, fields)
        rated = await run_in_threadpool(recognizer.recognize, sounds["file"])
        return rated.columns() | {"categories": rated.categories}

    @app.websocket("/listen")
    async def listen(client: WebSocket) -> None:
        await listen_to(client, recognizer)

    @app.websocket("/stream")
    async def stream(client: WebSocket) -> None:
        await stream_to(client, converter, dict(client.query_params))

    return app


def _converted(
    converter: Converter[Any],
    recognizer: Recognizer,
    sounds: dict[str, AudioBuffer],
    order: ConversionFields,
) -> Conversion:
    more: dict[str, Any] = {"like": sounds["like"].read()} if "like" in sounds else {}
    if "respond_to" in sounds:
        if more or order.model_fields_set & {*LEVEL_FIELDS, *EMOTION_FIELDS}:
            raise EmoconvError("respond_to sets the level and the emotion itself")
        more = reply_fields(sounds["respond_to"], order.policy, recognizer)
    target = target_of(order, **more)
    return converter.convert(sounds["file"], target, start=order.start, end=order.end)


def _stored(result: Conversion, form: str, order: ConversionFields) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    if form not in USUAL_RATES:
        result.save(file, format=form)
        return file
    rate = order.raw_rate if form == order.encoding else order.sample_rate or USUAL_RATES[form]
    check_rate(rate, "sample_rate")
    mono = resample(result.recording.samples.mean(axis=1), result.sample_rate, rate)
    file.write(encoded(mono, cast(Encoding, form)))
    return file


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(_CHUNK_BYTES), b"")
