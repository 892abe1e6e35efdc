"""Server-sent events, from bytes that may be cut anywhere."""


class EventParser:
    """Lines end only at CR and LF: JSON strings may hold U+2028 and U+0085 raw."""

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._after_cr = False
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> list[tuple[str, str]]:
        """The name and the data of each event that this chunk completes."""
        if not chunk:
            return []
        fresh = chunk.removeprefix(b"\n") if self._after_cr else chunk
        self._after_cr = chunk.endswith(b"\r")
        *lines, rest = fresh.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        if lines:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
        self._partial.append(rest)
        return [event for line in lines if (event := self._take(line))]

    def close(self) -> list[tuple[str, str]]:
        """The last event, from a server that leaves out the blank line after it."""
        return self.feed(b"\n\n\n")

    def _take(self, line: bytes) -> tuple[str, str] | None:
        if not line:
            event = (self._name, "\n".join(self._data)) if self._data else None
            self._name, self._data = "", []
            return event
        field, _, value = line.decode("utf-8", "replace").removeprefix("\ufeff").partition(":")
        if field in ("data", "error"):  # Older llama.cpp servers have a field for errors.
            self._data.append(value.removeprefix(" "))
        if field in ("event", "error"):
            self._name = value.strip() if field == "event" else field
        return None
