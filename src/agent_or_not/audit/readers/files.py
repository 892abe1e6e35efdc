"""The JSON records in a file, which may be packed with gzip or be one of Inspect's archives."""

import codecs
import gzip
import io
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeVar

from agent_or_not.audit.readers.json_stream import Broken, JsonStream
from agent_or_not.audit.readers.trace_format import wrapper_keys
from agent_or_not.core.errors import InputError, missing_extra

try:
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
except ImportError:  # Without the extra `inspect`, an archive that needs Zstandard is refused.
    import zipfile  # type: ignore[no-redef]
    from zlib import error as ZstdError  # type: ignore[assignment]

T = TypeVar("T")

FREELY_UNPACKED_BYTES = 100_000_000
MAX_RATIO = 500
"""Beyond the bytes above, a file may unpack to this many times its size."""

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_HEADERS = ("header.json", "_journal/start.json")
_ZSTANDARD = 93
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTANDARD)
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, ZstdError, UnicodeError)
_DAMAGED = Broken("the file is damaged or cut short, and the rest was not read", at_end=True)


def holds_json(path: Path) -> bool:
    """Whether it starts as JSON does, or is packed as logs and traces are."""
    try:
        with path.open("rb") as file:
            start = file.read(1024)
    except OSError:
        return False
    if start.startswith(_ZIP):
        return path.suffix.lower() == ".eval" or b"_journal/" in start or b"header.json" in start
    text = start.decode(json.detect_encoding(start), "ignore")
    return start.startswith(_GZIP) or text.lstrip().startswith(("{", "["))


def read_records(
    path: Path, advance: Callable[[int], None] = lambda _: None
) -> Iterator[tuple[str, Any]]:
    """Each value, or `Broken`, with where it is. `advance` is told of the bytes as they go."""
    try:
        with path.open("rb") as file:
            size_so_far = _UnpackedSize(path, file, advance)
            start = file.peek(4)
            if start.startswith(_ZIP):
                yield from _archive(path, file, size_so_far)
            else:
                source: Any = gzip.GzipFile(fileobj=file) if start.startswith(_GZIP) else file
                yield from _values(str(path), source, size_so_far)
    except _DAMAGE:
        yield str(path), _DAMAGED
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


class _UnpackedSize:
    """Counts what a file unpacks to, and stops one that would fill the disk."""

    def __init__(self, path: Path, file: IO[bytes], advance: Callable[[int], None]) -> None:
        self._path, self._file, self._advance = path, file, advance
        self._packed = self._unpacked = 0

    def add(self, size: int) -> None:
        self._unpacked += size
        packed = max(self._packed, self._file.tell()) if self._file.seekable() else self._unpacked
        self._advance(packed - self._packed)
        self._packed = packed
        if self._unpacked > max(FREELY_UNPACKED_BYTES, MAX_RATIO * packed):
            raise InputError(
                f"{self._path} unpacks to over {MAX_RATIO} times its size. If you trust it, "
                "unpack it yourself and give the result."
            )


class _TextReader:
    """A file's text, which ends where the file is damaged, so that all before it is still read."""

    def __init__(self, source: Any, size_so_far: _UnpackedSize) -> None:
        self.damaged = False
        self._source, self._size = source, size_so_far
        # An archive unpacks all that it reads at once, so it is asked for little.
        self._most_bytes = 4096 if isinstance(source, zipfile.ZipExtFile) else sys.maxsize
        self._wanted = 0
        self._blocks = self._decoded()

    def read(self, chars: int) -> str:
        """Return at least this many characters, unless the text ends before."""
        blocks, self._wanted = [], chars
        while self._wanted > 0 and (block := next(self._blocks, None)) is not None:
            blocks.append(block)
            self._wanted -= len(block)
        return "".join(blocks)

    def _decoded(self) -> Iterator[str]:
        try:
            data = self._source.read(4)
            decoding = codecs.getincrementaldecoder(json.detect_encoding(data))("surrogateescape")
            decoder = io.IncrementalNewlineDecoder(decoding, translate=True)
            while data:
                self._size.add(len(data))
                yield decoder.decode(data)
                # On an error, `read` would drop what it had unpacked so far.
                data = self._source.read1(min(self._wanted, self._most_bytes))
            yield decoder.decode(b"", final=True)
        except _DAMAGE:
            self.damaged = True


def _values(name: str, source: IO[bytes], size_so_far: _UnpackedSize) -> Iterator[tuple[str, Any]]:
    text, reported = _TextReader(source, size_so_far), False
    for line, value in JsonStream(text.read):
        if text.damaged and isinstance(value, Broken) and value.at_end:
            value, reported = replace(_DAMAGED, text=value.text), True
        yield f"{name}:{line}", value
    if text.damaged and not reported:
        yield name, _DAMAGED


def _archive(path: Path, file: IO[bytes], size_so_far: _UnpackedSize) -> Iterator[tuple[str, Any]]:
    with zipfile.ZipFile(file) as archive:
        names = dict.fromkeys(archive.namelist())  # A sample that was run again is there twice.
        header = [name for name in _HEADERS if name in names][:1]
        samples = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
        if not (header or samples):
            yield str(path), Broken("it is a zip file, but no Inspect log. Unpack it first")
        for name in header + samples:
            entry = archive.getinfo(name)
            if entry.compress_type not in _METHODS or entry.flag_bits & 1:
                yield f"{path}/{name}", Broken("it is encrypted, or packed as Inspect never does")
                continue
            if entry.compress_type == _ZSTANDARD and not hasattr(zipfile, "ZIP_ZSTANDARD"):
                raise missing_extra(f"Reading {path}", "inspect")
            with archive.open(entry) as member:
                yield from _values(f"{path}/{name}", member, size_so_far)


def unwrapped(value: Any, kind_of: Callable[[Any], T | None]) -> Iterator[tuple[Any, T | None]]:
    """The records in a value, out of whatever lists and wrappers hold them, each with its kind."""
    if kind := kind_of(value):
        yield value, kind
    elif isinstance(value, list):
        for item in value:
            yield from unwrapped(item, kind_of)
    elif inner := wrapped(value):
        for item in inner:
            yield from unwrapped(item, kind_of)
    else:
        yield value, None


def wrapped(value: Any) -> list[Any]:
    """The lists and objects that an object holds under the keys of wrappers."""
    keys = wrapper_keys().intersection(value) if isinstance(value, dict) else ()
    return [value[key] for key in sorted(keys) if isinstance(value[key], list | dict)]
