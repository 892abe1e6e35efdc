"""Turn a text file's bytes into text, whichever encoding it was saved in."""

import codecs
import re
from pathlib import Path

from agent_or_not.core.errors import InputError
from agent_or_not.tasks.readers.limits import MAX_FILE_BYTES, read_bytes

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
_LATIN_CODE_PAGES = ("cp1252", "mac_roman", "cp1250", "cp850")
_SAMPLE_BYTES = 200_000


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def unpasted(text: str) -> str:
    """Data without what copying from a page adds: no-break spaces, a code fence around it all."""
    text = text.replace("\xa0", " ")
    fenced = re.fullmatch(r"```[\w-]*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text


def decode(data: bytes, path: Path, declared: str | None = None) -> str:
    """The text, with every line ending as `\\n`. `declared` is what the file claims to be."""
    encoding = _encoding(data, declared)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}:{line}: the file mixes encodings, is cut short or is not text. "
            "Save it as UTF-8."
        ) from error
    # DOS tools end a file with Ctrl-Z, and joined files keep a mark at each seam.
    text = text.rstrip("\x1a\x00").replace("\ufeff", "")
    if "\x00" in text:
        raise InputError(f"{path} is not a text file. Save it as text in UTF-8.")
    return re.sub(r"\r\r\n|\r\n|\r", "\n", text)


def _encoding(data: bytes, declared: str | None) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:2000].rstrip(b"\x00")
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    if _mostly_utf8(data):
        return "utf-8"
    if declared and _decoded(data, declared) is not None:
        # Pages that claim Latin-1 mean its Windows superset, as browsers assume.
        return "cp1252" if codecs.lookup(declared).name == "iso8859-1" else declared
    return _legacy_encoding(data)


def _mostly_utf8(data: bytes) -> bool:
    """A UTF-8 file with a stray byte must be reported, not read as Windows-1252 throughout."""
    if _decoded(data, "utf-8") is not None:
        return True
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    sound = len(re.findall(r"[\xa0-\xff\u2010-\u20bf\u3000-\u9fff]", text))
    return sound >= broken


def _legacy_encoding(data: bytes) -> str:
    start = max(0, next(re.finditer(rb"[\x80-\xff]", data)).start() - 1)
    runs = re.findall(rb"([A-Za-z]?)([\x80-\xff]+)(?=([A-Za-z]?))", data[start:][:_SAMPLE_BYTES])
    # Accents stand alone or inside Latin words; other scripts fill whole words with high bytes.
    accents = sum(len(run) == 1 or (len(run) < 4 and bool(a or b)) for a, run, b in runs)
    chinese = _decoded(data, "gb18030")
    # GB18030 spells a Latin accent as a pair that starts with A8, or in four bytes with digits.
    if chinese is not None and re.search(rb"\xa8[\xa1-\xba]|\x81[0-9][\x81-\xfe][0-9]", data):
        return "gb18030"
    if accents > len(runs) / 2:
        readings = {page: _decoded(data, page) for page in _LATIN_CODE_PAGES}
        oddness = {page: _oddities(text) for page, text in readings.items() if text is not None}
        return min(oddness, key=oddness.__getitem__)
    if chinese is not None and _is_everyday_chinese(chinese):
        return "gb18030"
    from charset_normalizer import from_bytes

    guess = from_bytes(data).best()
    return guess.encoding if guess else "utf-8"


def _oddities(text: str) -> int:
    """Capitals and symbols in the middle of a word, which betray the wrong code page."""
    inner = re.findall(r"(?<=[a-z])[^\x00-\x7f]|(?<=[A-Z])[^\x00-\x7f](?=[a-z])", text)
    return sum(not (char.islower() or char in "’‘´“”„«»–—…·•®™©°²³€£¥\xa0\xad") for char in inner)


def _is_everyday_chinese(text: str) -> bool:
    """Whether most characters are among the punctuation and common characters of GB 2312."""
    codes = [char.encode("gb18030") for char in re.findall(r"[^\x00-\x7f]", text)[:5000]]
    common = sum(code[1] >= 0xA1 and 0xA1 <= code[0] <= 0xD7 for code in codes)
    return common >= 0.7 * len(codes)


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except (UnicodeError, LookupError):
        return None
