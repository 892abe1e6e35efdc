"""Reading LogDx-CI, and the tools and filter for its logs."""

import json
import re
from collections import Counter

import pytest

from agent_or_not.core.errors import InputError
from agent_or_not.core.tokens import estimate_text
from agent_or_not.tasks.triage.task import task
from tests.support.shared import shared_path
from tests.tasks.test_triage import FAULTS, faulty, harness_for, total

STAMP = "2026-01-02T03:04:05.1234567Z "
LOG = [
    *(f"test_{'ab' * (n % 50)}_error: PASSED" for n in range(3000)),
    "\x1b[31mfatal: the token was revoked\x1b[0m",
    *(f"copying file {n}" for n in range(3000)),
    "##[error]Process completed with exit code 1.",
]
# Written with these logs in view: it shows that the tools reveal each label, and predicts nothing.
RULES = {
    "permission_or_secret": r"dubious ownership|HTTP 403",
    "docker_build": r"failed to solve",
    "type_error": r"\[attr-defined\]",
    "compile_error": r"error\[E\d+\]",
    "network_or_flaky": r"Max retries exceeded",
    "lint_error": r"uses prettier",
    "test_assertion": r"FAIL|Segmentation fault",
    "github_actions_config": r"exit 1",
}


def write_case(root, name="secret-001", category="permission_or_secret", log=LOG):
    home = root / "cases" / "dev" / name
    home.mkdir(parents=True)
    (home / "raw.log").write_bytes("".join(f"{STAMP}{x}\r\n" for x in log).encode("utf-8-sig"))
    signal = {"type": "exception", "importance": "critical", "value": "the token was revoked"}
    truth = {"root_cause": {"category": category}, "required_signals": [signal]}
    (home / "ground_truth.json").write_text(json.dumps(truth))
    return home


@pytest.fixture(scope="module")
def published():
    return task(data=shared_path("data/logdx-ci"))


async def test_published_cases_can_be_told_from_what_the_tools_return(published):
    assert len(published.cases) == 16
    for case in published.cases:
        harness = harness_for(published, case)
        text = await harness.read(published.gather)
        assert estimate_text(text) <= harness.context.room_tokens
        assert case.evidence[0] in text
        category = next(name for name, signs in RULES.items() if re.search(signs, text))
        assert total(published, {"category": category}, case) == 1, case.id


def test_published_cases_give_nothing_away(published):
    labels = Counter(case.expected["category"] for case in published.cases)
    assert max(labels.values()) / 16 < 0.5
    assert sum("dev" in case.tags for case in published.cases) == 4
    ids = [case.id for case in published.cases]
    assert ids == sorted(ids)
    for case in published.cases:
        assert re.fullmatch(r"ci-[0-9a-f]{8}", case.id)
        assert re.fullmatch(r"A CI job failed\. Its log has \d+ lines\.", case.input)


def test_only_the_log_shapes_what_a_model_can_see(tmp_path):
    write_case(tmp_path / "a")
    write_case(tmp_path / "b", "lint-002", "lint_error")
    (a,), (b,) = (task(data=tmp_path / name).cases for name in "ab")
    assert (a.id, a.input, a.data) == (b.id, b.input, b.data)
    assert a.expected != b.expected


async def test_tools_page_and_search_and_gather_finds_an_early_cause(tmp_path):
    write_case(tmp_path)
    logdx = task(data=tmp_path)
    harness = harness_for(logdx, logdx.cases[0])
    call = harness.context.call
    page = await call("read_log", start=3001, lines=2)
    assert page.text == "3001: fatal: the token was revoked\n3002: copying file 0"
    found = (await call("search_log", text="FATAL|copying", lines=2)).text
    assert found.splitlines() == [
        "3001 lines match, 2 shown.",
        "3001: fatal: the token was revoked",
        "6001: copying file 2999",
    ]
    assert "ends at line 6002" in (await call("read_log", start=6003)).text
    assert (await harness.read(logdx.gather)).splitlines()[2:] == [
        "fatal: the token was revoked",
        "copying file 2999",
        "##[error]Process completed with exit code 1.",
    ]


@pytest.mark.parametrize("kind", FAULTS)
async def test_gather_reads_the_end_when_search_fails(kind, tmp_path):
    write_case(tmp_path)
    logdx = task(data=tmp_path)
    harness = harness_for(logdx, logdx.cases[0], executor=faulty(kind, "search_log"))
    text = await harness.read(logdx.gather)
    assert "Could not be fetched: search_log" in text
    assert "exit code 1" in text


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("raw.log", None, "raw.log does not exist"),
        ("raw.log", "", "raw.log is empty"),
        ("ground_truth.json", None, "ground_truth.json does not exist"),
        ("ground_truth.json", "{", "Invalid JSON"),
        ("ground_truth.json", '{"root_cause": {"category": "bad_luck"}}', "test_assertion"),
    ],
)
def test_a_damaged_case_is_named(file, content, message, tmp_path):
    path = write_case(tmp_path) / file
    path.unlink()
    if content is not None:
        path.write_text(content)
    with pytest.raises(InputError, match=message) as raised:
        task(data=tmp_path)
    assert "secret-001" in str(raised.value)


def test_a_wrong_folder_says_what_is_expected(tmp_path):
    with pytest.raises(InputError, match=r"holds no raw\.log.*LogDx-CI"):
        task(data=tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        task(data=tmp_path / "absent")
    with pytest.raises(InputError, match="is not a folder"):
        task(data=write_case(tmp_path) / "raw.log")
    write_case(tmp_path, "copy")
    with pytest.raises(InputError, match="has the same log as"):
        task(data=tmp_path)
