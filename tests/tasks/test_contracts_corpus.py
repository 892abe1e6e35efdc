"""The synthetic contracts are well formed, varied, and labelled from their own text."""

import re
from collections import Counter
from datetime import date
from itertools import combinations
from pathlib import Path

import pytest
import yaml

FOLDER = Path(__file__).parents[2] / "tasks" / "contracts" / "cases"
SCALAR_FIELDS = ["effective_date", "annual_amount", "termination_notice_days", "governing_law"]
DIFFICULTY_TAGS = [
    "plain",
    "signing-date",
    "monthly-fee",
    "quarterly-fee",
    "numbers-in-words",
    "decoy-period",
    "amendment",
    "annex",
    "missing-fields",
    "long",
    "chinese",
    "mixed-language",
]


@pytest.fixture(scope="module")
def cases():
    files = sorted(FOLDER.glob("*.yaml"))
    return [case for file in files for case in yaml.safe_load(file.read_text(encoding="utf-8"))]


def tagged(cases, tag):
    return [case for case in cases if tag in case["tags"]]


def stated_fields(case):
    return [field for field in SCALAR_FIELDS if case["expected"][field] is not None]


def shingles(text):
    """Runs of characters, not of words, because Chinese has no spaces."""
    flat = " ".join(text.casefold().split())
    return {flat[start : start + 12] for start in range(len(flat) - 11)}


def test_there_are_84_distinct_ids_and_20_are_dev(cases):
    assert sorted(case["id"] for case in cases) == [f"c{number:03}" for number in range(1, 85)]
    assert len(tagged(cases, "dev")) == 20


def test_every_case_labels_all_five_fields_with_plain_values(cases):
    for case in cases:
        expected = case["expected"]
        assert set(expected) == {"parties", *SCALAR_FIELDS}, case["id"]
        if (day := expected["effective_date"]) is not None:
            assert date.fromisoformat(day).isoformat() == day, case["id"]
        for field in ("annual_amount", "termination_notice_days"):
            assert expected[field] is None or expected[field] > 0, case["id"]


def test_evidence_is_quoted_from_the_text(cases):
    for case in cases:
        assert len(case["evidence"]) >= len(stated_fields(case)), case["id"]
        for quote in case["evidence"]:
            assert quote in case["input"], case["id"]
            assert 0 < len(quote) < 60, case["id"]
            assert "\n" not in quote, case["id"]


def test_parties_are_named_as_in_the_text(cases):
    for case in cases:
        parties = case["expected"]["parties"]
        assert len(set(parties)) == len(parties) >= 2, case["id"]
        assert [name for name in parties if name not in case["input"]] == [], case["id"]


@pytest.mark.parametrize(("tag", "payments"), [("monthly-fee", 12), ("quarterly-fee", 4)])
def test_a_periodic_fee_in_digits_multiplies_out_to_its_label(cases, tag, payments):
    in_digits = [case for case in tagged(cases, tag) if "numbers-in-words" not in case["tags"]]
    assert in_digits
    for case in in_digits:
        quotes = re.sub(r"(?<=\d)[, ](?=\d{3})", "", "\n".join(case["evidence"]))
        figures = [float(figure) for figure in re.findall(r"\d+(?:\.\d+)?", quotes)]
        two_part_fees = [first + second for first, second in combinations(figures, 2)]
        assert case["expected"]["annual_amount"] / payments in figures + two_part_fees, case["id"]


def test_tags_are_known_and_agree_with_the_case(cases):
    for case in cases:
        tags = set(case["tags"]) - {"dev"}
        has_null = stated_fields(case) != SCALAR_FIELDS
        has_chinese = re.search(r"[\u4e00-\u9fff]", case["input"]) is not None
        assert tags, case["id"]
        assert tags <= set(DIFFICULTY_TAGS), case["id"]
        assert "plain" not in tags or tags == {"plain"}, case["id"]
        assert ("missing-fields" in tags) == has_null, case["id"]
        assert ("long" in tags) == (len(case["input"].split()) >= 1000), case["id"]
        assert bool(tags & {"chinese", "mixed-language"}) == has_chinese, case["id"]


@pytest.mark.parametrize("tag", DIFFICULTY_TAGS)
def test_dev_has_the_same_mix_as_the_rest(cases, tag):
    dev = [tag in case["tags"] for case in tagged(cases, "dev")]
    rest = [tag in case["tags"] for case in cases if "dev" not in case["tags"]]
    assert any(dev)
    assert any(rest)
    assert sum(dev) / len(dev) == pytest.approx(sum(rest) / len(rest), abs=0.03)


def test_three_of_the_five_long_contracts_are_very_long(cases):
    word_counts = [len(case["input"].split()) for case in tagged(cases, "long")]
    assert len(word_counts) == 5
    assert sum(count >= 2600 for count in word_counts) == 3


@pytest.mark.parametrize("field", SCALAR_FIELDS)
def test_no_constant_answer_does_well(cases, field):
    counts = Counter(case["expected"][field] for case in cases)
    assert max(counts.values()) / len(cases) < 0.15
    assert counts[None] > 0


def test_no_two_texts_are_near_duplicates(cases):
    texts = {case["id"]: shingles(case["input"]) for case in cases}
    for (first_id, first), (second_id, second) in combinations(texts.items(), 2):
        overlap = len(first & second) / min(len(first), len(second))
        assert overlap < 0.3, (first_id, second_id)
