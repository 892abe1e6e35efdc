"""Read one reply as it arrives. Its first bytes say whether it is a stream, not its headers."""

import asyncio
import codecs
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agent_or_not.models.wire.decoded import DONE, Decoded, error_in, object_of
from agent_or_not.models.wire.formats import WireFormat
from agent_or_not.models.wire.sse import EventParser

MAX_REPLY_BYTES = 64 * 2**20
"""Enough for 128,000 tokens that each come in an event of their own."""

_LINGER_S = 0.05
_STREAM_STARTS = (b"data:", b"event:", b"error:", b"id:", b"retry:", b":")


class ReplyReader:
    def __init__(self, wire_format: WireFormat) -> None:
        self._decode = wire_format.decode
        self._assembler = wire_format.assembler()
        self._events: EventParser | None = None
        self._body = bytearray()
        self._size = 0
        self._garbled = self._ended = False

    @property
    def done(self) -> bool:
        """Nothing that follows would be used."""
        return self._ended or self._assembler.done or self._size > MAX_REPLY_BYTES

    async def read(self, chunks: AsyncIterator[bytes], on_output: Callable[[str], None]) -> None:
        """Stay a moment past the last event: a body read to its end keeps the connection open."""
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as linger:
                async for chunk in chunks:
                    for text in self.feed(chunk):
                        on_output(text)
                    if self._size > MAX_REPLY_BYTES:
                        return
                    if self.done and linger.when() is None:
                        linger.reschedule(asyncio.get_running_loop().time() + _LINGER_S)

    def feed(self, chunk: bytes) -> list[str]:
        """One entry for each piece of output in a stream: its text, or "" if it is not text."""
        self._size += len(chunk)
        if self._events is None:
            self._body += chunk if self._body else chunk.lstrip()
            if (
                not self._body[:64]
                .removeprefix(codecs.BOM_UTF8)
                .lstrip()
                .startswith(_STREAM_STARTS)
            ):
                return []
            self._events, chunk = EventParser(), bytes(self._body)
        return self._take(self._events.feed(chunk))

    def result(self, status: int) -> Decoded:
        """What has been read so far, as a reply or as an error."""
        if self._size > MAX_REPLY_BYTES:
            error = {"message": f"the reply is larger than {MAX_REPLY_BYTES >> 20} MB", "code": 413}
            return Decoded(error=error, began=True)
        if self._events is None:
            return self._whole(status)
        self._take(self._events.close())
        decoded = self._decode(self._assembler.body())
        if self._garbled and decoded.error is None:
            decoded = replace(decoded, error={"message": "part of the stream is not JSON"})
        if decoded.error is None:
            return decoded
        return replace(decoded, began=status < 300, foreign=False)

    def _take(self, events: list[tuple[str, str]]) -> list[str]:
        pieces = []
        for name, data in events:
            if self._ended or self._assembler.done or name == "ping" or not data.strip():
                continue
            self._ended = data.strip() == DONE
            event = {"type": DONE} if self._ended else _parsed(data)
            if name == "error" and not error_in(object_of(event)):
                event = {"error": event or data}
            if not isinstance(event, dict):
                self._garbled = True
            elif (piece := self._assembler.feed({"type": name, **event})) is not None:
                pieces.append(piece)
        return pieces

    def _whole(self, status: int) -> Decoded:
        text = self._body.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")
        value = _parsed(text)
        body = object_of(value[0] if isinstance(value, list) and value else value)
        decoded = self._decode(body)
        if status >= 300:
            error = (
                error_in(body) or body or {"message": text[:10_000].strip() or "no reason given"}
            )
            return replace(decoded, error=error, foreign=False)
        if value is None and text.lstrip()[:1] in ("{", ""):
            return Decoded(error={"message": "the reply is empty or cut short"}, began=True)
        return decoded


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
