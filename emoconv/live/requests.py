"""What the server and the demo share: targets, uploads and the stream, as clients send them."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, Literal, TypeVar

from fastapi import Request, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import as_buffer, read_file_object
from emoconv.converters.base import Converter
from emoconv.emotion.policies import POLICIES
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError, describe_invalid
from emoconv.live.pcm import BYTES_A_SAMPLE, USUAL_RATES, Decoder, Encoding, PcmStream
from emoconv.recognition.base import Recognizer
from emoconv.recognition.responder import Responder
from emoconv.serving.limits import PATIENCE_SECONDS, Limits

_REFUSED = 1008  # a WebSocket's code for a message that is against the rules


class TargetFields(BaseModel):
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


class SoundFields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    encoding: Encoding | None = Field(None, description="of mono samples without a header")
    sample_rate: int | None = Field(None, description="theirs: 16000 for pcm, and else 8000")

    @property
    def raw_rate(self) -> int:
        return self.sample_rate or USUAL_RATES[self.encoding or "pcm"]


class ConversionFields(SoundFields, TargetFields):
    policy: str = Field("mirror", description=f"for `respond_to`: {', '.join(POLICIES)}")
    rate: float | None = Field(None, description="times as fast")
    keep_duration: bool = Field(False, description="whether the timing stays")
    seed: int = Field(0, description="for converters that draw at random")
    start: float | None = Field(None, description="convert only from this second")
    end: float | None = Field(None, description="and only up to this one")
    format: Literal["wav", "flac", "mp3", "m4a", "ogg", "opus"] | Encoding | None = Field(
        None, description="of the result: the `encoding`, or else wav"
    )


class StreamFields(SoundFields, TargetFields):
    ratings: bool = False


class ListeningFields(SoundFields):
    policy: str = "mirror"


class StreamMessage(TargetFields):
    flush: bool = False


Fields = TypeVar("Fields", bound=BaseModel)
Sounded = TypeVar("Sounded", bound=SoundFields)


async def _refuse(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 400)


REFUSALS: dict[Any, Any] = dict.fromkeys((EmoconvError, ClientDisconnect), _refuse)


@asynccontextmanager
async def _answering(client: WebSocket) -> AsyncIterator[None]:
    """A refusal is sent as JSON, and ends the connection."""
    await client.accept()
    with suppress(WebSocketDisconnect):
        try:
            yield
        except (EmoconvError, TimeoutError) as error:
            await client.send_json(
                {"detail": str(error) or f"nothing came for {PATIENCE_SECONDS} s"}
            )
            await client.close(_REFUSED)


async def _messages(client: WebSocket) -> AsyncIterator[bytes | str]:
    while True:
        message = await asyncio.wait_for(client.receive(), PATIENCE_SECONDS)
        if message["type"] == "websocket.disconnect":
            return
        yield message["bytes"] if message.get("text") is None else message["text"]


async def stream_to(client: WebSocket, converter: Converter[Any], opening: dict[str, str]) -> None:
    async with _answering(client):
        fields, told = validated(StreamFields, opening), None
        stream = await run_in_threadpool(converter.stream, fields.raw_rate, target_of(fields))
        pcm = PcmStream(stream, fields.encoding or "pcm")
        async for message in _messages(client):
            if isinstance(message, bytes):
                await client.send_bytes(await run_in_threadpool(pcm.push, message))
            elif (order := validated(StreamMessage, message)).flush:
                await client.send_bytes(await run_in_threadpool(pcm.flush))
            else:
                stream.change(target_of(order))
            if fields.ratings and stream.arousal != told:
                await client.send_json({"arousal": (told := stream.arousal)})


async def listen_to(client: WebSocket, recognizer: Recognizer) -> None:
    """Whenever the estimate of a caller moves, they get it with the reply's target."""
    async with _answering(client):
        fields = validated(ListeningFields, dict(client.query_params))
        responder = Responder(fields.policy, recognizer)
        decoder = Decoder(fields.encoding or "pcm")
        async for message in _messages(client):
            if isinstance(message, str):
                raise EmoconvError("this socket takes only samples")
            before = responder.affect
            await run_in_threadpool(responder.push, decoder.push(message), fields.raw_rate)
            if responder.affect != before:
                target = responder.target()
                reply = {"arousal": target.arousal, "valence": target.valence}
                await client.send_json(responder.affect._asdict() | {"target": reply})


def target_of(fields: TargetFields, **more: Any) -> Target:
    return Target(**fields.model_dump(include=set(Target.__dataclass_fields__)) | more)


def validated(kind: type[Fields], given: str | dict[str, Any]) -> Fields:
    try:
        if isinstance(given, str):
            return kind.model_validate_json(given)
        return kind.model_validate(given)
    except ValidationError as error:
        raise EmoconvError(describe_invalid(error)) from error


async def uploads(
    request: Request, limits: Limits, fields: Sounded, beside: Collection[str] = ()
) -> tuple[dict[str, AudioBuffer], Sounded]:
    """The recording under the name `file`, those `beside` it, and the fields with a form's own."""

    async def read(file: IO[bytes], name: str | None) -> AudioBuffer:
        return await run_in_threadpool(_read, file, name or "the upload", fields, limits)

    if not request.headers.get("content-type", "").startswith("multipart/"):
        with tempfile.TemporaryFile() as body:
            async for chunk in request.stream():
                body.write(chunk)
            return {"file": await read(body, None)}, fields
    async with request.form(max_files=1 + len(beside)) as form:
        texts = {name: each for name, each in form.items() if isinstance(each, str) and each}
        fields = validated(type(fields), fields.model_dump(exclude_unset=True) | texts)
        files = {
            name if name in beside else "file": await read(each.file, each.filename)
            for name, each in form.items()
            if not isinstance(each, str) and (each.size or name not in beside)
        }
        if "file" not in files:
            raise EmoconvError("the form has no file")
        return files, fields


def _read(file: IO[bytes], name: str, fields: SoundFields, limits: Limits) -> AudioBuffer:
    file.seek(0)
    if not fields.encoding:
        return read_file_object(file, name, 60 * limits.minutes, limits.samples)
    if not (size := file.seek(0, os.SEEK_END) // BYTES_A_SAMPLE[fields.encoding]):
        raise EmoconvError(f"{name}: is empty")
    if size > min(60 * limits.minutes * fields.raw_rate, limits.samples):
        raise EmoconvError(
            f"{name}: is too long, as a recording has {limits.minutes} minutes at most"
        )
    file.seek(0)
    return as_buffer(Decoder(fields.encoding).push(file.read()), fields.raw_rate)
