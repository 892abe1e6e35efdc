"""Find the cases that are near-copies of each other, so that the verdict counts them once.

Cases are put into families by their text, in four ways from strict to loose. A family is one unit
if its labels agree. If they do not, the differences in the text matter: it is a template, and its
cases stay apart. Labels are read here only to count units, and reach no request.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from agent_or_not.benchmarks.verdict.groups import Units
from agent_or_not.core.hashing import digest, fingerprint
from agent_or_not.core.task import Case, Task
from agent_or_not.tools.documents import DOCUMENT_TOOLS

MIN_BYTES_BESIDE_REFERENCES = 24
MIN_BYTES_BESIDE_NUMBERS = 60
MIN_BYTES_FOR_SIMILARITY = 100
"""Lengths are in UTF-8 without spaces, so that they mean about the same in every script."""
MIN_SIMILARITY = 0.75
"""The Jaccard similarity of two texts' sets of 8-byte shingles."""
MIN_AGREEMENT = 0.9
"""Of the labels of cases that differ only in a reference number. The rest may be mislabelled."""

_REFERENCE_WORDS = (
    "ticket|ref|reference|case|id|request|incident|issue|message|vorgang|dossier|caso|chamado|"
    "заявка|тикет|обращение"
)
_REFERENCE = re.compile(
    rf"(?:(?:#|\b(?:{_REFERENCE_WORDS})|工单号?|工單號?|编号|チケット|番号|티켓)"
    r"(?:[ :#.-]|number|nummer|no|nr|id){0,5}(?:[a-z]{1,5}-?)?\d"
    r"|\b[a-z]{1,5}-\d{3})(?:[a-z\d]|-(?=[a-z]*\d))*"
)
_REFERENCE_REACH = 50
"""A reference starts fewer than this many characters before its first digit."""
_NUMBERS_IN_A_ROW = re.compile(rf"\d(?:\D{{0,{_REFERENCE_REACH}}}+\d)*+[^ ]*")
_NUMBER = re.compile(r"\d\d*(?:[.,:/-]\d+)*")  # With `\d+` first, `re` searches half as fast.
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_GAP_IN_DIGITS = re.compile(r"(\d) (?=\d)")
_KEPT_SHINGLES = 4096
_BANDS, _ROWS = 10, 3
_BINS = np.arange(_BANDS * _ROWS, dtype=np.uint32) * np.uint32(2**32 // (_BANDS * _ROWS))
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)

Family: TypeAlias = Sequence[int]
"""Places in the list of cases."""
Answer: TypeAlias = frozenset[tuple[str, bytes]]
"""A case's labelled fields, each with its value."""


def with_near_copies_grouped(task: Task, cases: Sequence[Case]) -> list[Case]:
    """Return the cases, with one `group` for each set of near-copies and the groups it touches.

    Pass all of a task's cases, so that a sample and its later extension get the same groups.
    """
    copies = [*_near_copies(task, cases)]
    if not copies:
        return list(cases)
    copied = [(cases[place].id, str(n), None) for n, each in enumerate(copies) for place in each]
    grouped = [(case.id, None, case.group) for case in cases if case.group]
    unit_of = Units.joining([case.id for case in cases], [*copied, *grouped]).of_case.tolist()
    names: dict[int, str] = {}
    for first in sorted(min(each) for each in copies):
        names.setdefault(unit_of[first], f"near-copies of {cases[first].id}")
    return [
        replace(case, group=names[unit]) if unit in names else case
        for case, unit in zip(cases, unit_of, strict=True)
    ]


def _near_copies(task: Task, cases: Sequence[Case]) -> Iterator[Family]:
    answers = [_answer(case) for case in cases]
    # A tool may look a number up, so then only a label can show that the number does not matter.
    looks_up = bool(task.mcp) or any(tool not in DOCUMENT_TOOLS for tool in task.problem("").tools)
    for family in _families(map(_beside_text, cases)):
        texts = ((place, _plain(cases[place].whole_input)) for place in family)
        for found in _copies_among(texts, answers, looks_up=looks_up):
            if len(found) > 1:
                yield found


def _copies_among(
    texts: Iterable[tuple[int, str]], answers: Sequence[Answer], *, looks_up: bool
) -> Iterator[Family]:
    def alike(keys: dict[int, bytes], min_bytes: int = 0) -> Iterator[Family]:
        places = [place for place, key in keys.items() if len(key) >= min_bytes]
        return ([places[n] for n in family] for family in _families(map(keys.get, places)))

    # Hashes stand for the forms that are only tested for equality, since the cases may be many.
    unspaced, bare, wording = dict[int, bytes](), dict[int, bytes](), dict[int, bytes]()
    for place, text in texts:
        unspaced[place] = sha256(_squeezed(_GAP_IN_DIGITS.sub(r"\1_", text))).digest()
        form = _squeezed(_without_references(text)) if answers[place] or not looks_up else b""
        if len(form) >= MIN_BYTES_BESIDE_REFERENCES:
            bare[place] = sha256(form).digest()
        if answers[place]:
            wording[place] = _squeezed(_NUMBER.sub("0", text))
    for family in alike(unspaced):
        yield _agreeing(family, answers, 1.0)
        yield from ([family[n] for n in same] for same in _families(answers[p] for p in family))
    for family in alike(bare):
        yield _agreeing(family, answers, 1.0 if looks_up else MIN_AGREEMENT)
    for family in (*alike(wording, MIN_BYTES_BESIDE_NUMBERS), *_similar(wording)):
        yield _agreeing(family, answers, 1.0)


def _without_references(text: str) -> str:
    """Put `#` for each reference number. The pattern is slow, so it is tried only near digits."""
    kept, done = [], 0
    for numbers in _NUMBERS_IN_A_ROW.finditer(text):
        start = max(done, numbers.start() - _REFERENCE_REACH)
        for found in _REFERENCE.finditer(text, start, numbers.end()):
            kept.append(text[done : found.start()])
            done = found.end()
    return "#".join([*kept, text[done:]])


def _families(keys: Iterable[Hashable]) -> list[list[int]]:
    """Return the places of each key that occurs more than once."""
    places: dict[Hashable, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    return [family for family in places.values() if len(family) > 1]


def _agreeing(family: Family, answers: Sequence[Answer], min_share: float) -> Family:
    """Return the cases with the family's usual labels, or none if too few labelled ones agree."""
    counts = Counter(label for place in family for label in answers[place])
    usual = set(dict(sorted(counts, key=lambda label: (counts[label], label))).items())
    agreeing = [place for place in family if answers[place] <= usual]
    labelled = sum(bool(answers[place]) for place in family)
    return agreeing if labelled - (len(family) - len(agreeing)) >= min_share * labelled else []


def _similar(texts: dict[int, bytes]) -> Iterable[Family]:
    """Put each text with an earlier family's first text, if it is similar to that one.

    So a chain of small changes does not join texts that are unlike. MinHash bands propose at most
    one first text each, which keeps the time linear.
    """
    families: dict[bytes, list[int]] = {}
    shingles_of = lru_cache(_KEPT_SHINGLES)(_shingles)
    first_in_band: dict[bytes, bytes] = {}
    long = (place for place, text in texts.items() if len(text) >= MIN_BYTES_FOR_SIMILARITY)
    last, first = b"", b""
    for place in sorted(long, key=texts.__getitem__):  # The file's order has no say.
        if (text := texts[place]) != last:
            shingles = _shingles(text)
            bands = _bands(shingles)
            proposed = Counter(filter(None, map(first_in_band.get, bands))).most_common(3)
            close = (other for other, _ in proposed if _is_similar(shingles, shingles_of(other)))
            last, first = text, next(close, text)
            if first is text:
                first_in_band.update(dict.fromkeys(bands, text))
        families.setdefault(first, []).append(place)
    return (family for family in families.values() if len(family) > 1)


def _shingles(text: bytes) -> NDArray[np.uint32]:
    """Return the hashes of all runs of 8 bytes, sorted and distinct."""
    runs: NDArray[np.uint64] = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    mixed = runs * _MIXERS[0]
    mixed = (mixed ^ (mixed >> 29)) * _MIXERS[1]
    hashes = np.sort((mixed >> 32).astype(np.uint32))
    return np.concatenate((hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]]))


def _bands(shingles: NDArray[np.uint32]) -> list[bytes]:
    """Return a one-permutation MinHash signature, cut into bands."""
    least = shingles.take(shingles.searchsorted(_BINS), mode="wrap").tobytes()
    size = len(least) // _BANDS
    return [least[start : start + size] for start in range(0, len(least), size)]


def _is_similar(first: NDArray[np.uint32], second: NDArray[np.uint32]) -> bool:
    shared = np.count_nonzero(second.take(second.searchsorted(first), mode="clip") == first)
    return bool(shared >= MIN_SIMILARITY * (len(first) + len(second) - shared))


def _beside_text(case: Case) -> str:
    """Return a hash of all that an arm can meet of a case apart from its text."""
    if case.data is None and not case.approvals and not case.images:
        return ""
    return digest([fingerprint((case.data, dict(case.approvals), case.images))])


def _answer(case: Case) -> Answer:
    return frozenset(
        (name, _squeezed(_plain(value)) if isinstance(value, str) else _encoded(repr(value)))
        for name, value in case.expected.items()
    )


def _plain(text: str) -> str:
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return " ".join(text.casefold().split())


def _squeezed(text: str) -> bytes:
    return _encoded(text.replace(" ", ""))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
