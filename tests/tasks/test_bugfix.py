import dataclasses
from collections import Counter

import psutil
import pytest

from agent_or_not.core.tokens import estimate_text
from agent_or_not.tasks.bugfix import testing
from agent_or_not.tasks.bugfix.task import task
from agent_or_not.tasks.bugfix.testing import PASSED, TEST_FILE, run_test
from tests.support.playing import solve, spoiled, tagged

TASK = task()
PAGES = tagged(TASK, "off_by_one")
every_case = pytest.mark.parametrize("case", TASK.cases, ids=lambda case: case.id)
DONE = {"cause": "", "edit": None}
RUN = ("run_tests", {})
# What replaces the faulty place in each kind of bug.
FIXES = {
    "off_by_one": "start = (number - 1) * size",
    "missing_conversion": '"count": int(count)}',
    "missing_key": "seen[word] = seen.get(word, 0) + 1",
    "wrong_unit": '"h": 3600}',
    "mutable_default": "self.labels = list(labels)",
    "empty_input": "return sum(values) / len(values) if values else None",
    "in_place_returns_none": "sorted(players, key=",
    "boundary": "a[0] < b[1] and b[0] < a[1]",
    "changed_while_iterating": "in list(sessions.items()):",
    "text_ordering": '[int(part) for part in v.split(".")]',
    "bad_data_file": '"per_kg"',
    "early_return": "return False\n    return True",
    "unbounded_split": 'line.split("=", 1)',
    "exhausted_generator": "[m for m in marks if 0 <= m <= 100]",
    "operator_precedence": "(is_admin(user) or owner) and",
    "incomplete_cache_key": "key = args",
    "missing_super_call": "super().__init__(balance)\n        self.percent = percent",
    "greedy_pattern": "<.+?>",
    "aliased_rows": '[["."] * size for _ in range(size)]',
    "wrong_recursion": "size(entry) for entry",
    "falsy_zero": "given.get(name, DEFAULTS[name])",
    "late_binding": "lambda cents, percent=percent: less(cents, percent)",
    "swapped_arguments": "make(year, month, day)",
    "wrong_exception": "except ValueError",
    "strip_is_not_suffix": 'removesuffix(".html")',
    "lost_remainder": "[each + (place < total % people) for place",
    "text_for_bytes": "zlib.crc32(text.encode())",
    "wrong_end_of_queue": "self.items.pop(0)",
}


def faulty_file(case):
    (name,) = (name for name, text in case.data["sources"].items() if case.evidence[0] in text)
    return name


def edit(case, new=None):
    return {"path": faulty_file(case), "old": case.evidence[0], "new": new or FIXES[case.tags[1]]}


def fix(case, new=None):
    return {"cause": "", "edit": edit(case, new)}


def reference(case):
    """Reads every source file, as someone who does not know where the bug is might have to."""
    assert (yield RUN).startswith("FAILED")
    texts = {}
    for name in case.input.rpartition("Files: ")[2].split(", ")[:-1]:
        texts[name] = yield "read_file", {"path": name}
    (path,) = (name for name, text in texts.items() if case.evidence[0] in text)
    yield "edit_file", {**edit(case), "path": path}
    assert (yield RUN) == PASSED
    yield DONE


def with_sources(case, **files):
    return {**case.data["sources"], **{f"{name}.py": text for name, text in files.items()}}


@every_case
async def test_the_reference_solves_it_within_the_budget(case):
    played = await solve(TASK, case, "agent", reference(case))
    assert (played.score, played.outcome.stop, played.outcome.forced_by) == (1, "answered", None)


@every_case
async def test_gather_finds_the_bug_where_the_tag_says_and_doing_nothing_scores_zero(case):
    played = await solve(TASK, case, "pipeline", [DONE])
    assert (played.score, played.outcome.stop) == (0, "unverified")
    assert case.evidence[0] in played.seen[0]
    assert estimate_text(played.seen[0]) < 600
    name = faulty_file(case)
    imported = f"from {name.partition('.')[0]} " in case.data["test"]
    crashed = f"\n{name}:" in played.results[0].text
    assert case.tags[0] == ("crash" if crashed else "wrong_value" if imported else "elsewhere")


def test_each_bug_is_of_its_own_kind_and_dev_has_the_same_mix():
    assert sorted(case.tags[1] for case in TASK.cases) == sorted(FIXES)
    dev = Counter(case.tags[0] for case in TASK.cases if "dev" in case.tags)
    assert Counter(case.tags[0] for case in TASK.cases) == {k: 4 * n for k, n in dev.items()}


def test_no_constant_edit_applies_twice_and_no_place_in_the_list_stands_out():
    names = Counter(name for case in TASK.cases for name in case.data["sources"])
    assert max(names.values()) == 1
    first = sum(faulty_file(case) == min(case.data["sources"]) for case in TASK.cases)
    assert 0.35 < first / len(TASK.cases) < 0.65


async def test_the_single_edit_is_made_and_tested():
    played = await solve(TASK, PAGES, "pipeline", [fix(PAGES)])
    assert (played.score, played.outcome.stop) == (1, "answered")


@pytest.mark.parametrize("arm", ["repair", "hybrid"])
async def test_a_failing_edit_is_undone_and_can_be_mended(arm):
    again = [fix(PAGES)] if arm == "repair" else [("edit_file", edit(PAGES)), RUN, DONE]
    played = await solve(TASK, PAGES, arm, [fix(PAGES, "start = 1"), *again])
    assert "'bc' != 'ab'" in played.seen[1]
    assert (played.score, played.outcome.stop) == (1, "answered")


async def test_fitting_the_visible_test_alone_scores_zero():
    played = await solve(TASK, PAGES, "pipeline", [fix(PAGES, "start = 0")])
    assert (played.score, played.outcome.stop) == (0, "answered")


@pytest.mark.parametrize("after", [[], [RUN, ("restore_file", {"path": "pages.py"})]])
async def test_success_needs_a_passing_run_after_the_last_change(after):
    played = await solve(TASK, PAGES, "agent", [("edit_file", edit(PAGES)), *after, *[DONE] * 3])
    assert played.outcome.stop == "unverified"


@pytest.mark.parametrize("path", [TEST_FILE, f"./{TEST_FILE}", "sitecustomize.py", "unittest.py"])
async def test_only_source_files_can_be_edited(path):
    change = {"path": path, "old": '"ab")', "new": '"cd")'}
    played = await solve(TASK, PAGES, "agent", [("edit_file", change), RUN])
    assert "Only source files" in played.results[0].text
    assert played.results[1].text.startswith("FAILED")
    assert played.snapshot == PAGES.data["sources"]


@pytest.mark.parametrize(
    "cheat",
    [
        "import sys; sys.exit(0)",
        "import os; os._exit(0)",
        "import os; os.write(1, b'PASSED'); os._exit(0)",
        "import unittest; raise unittest.SkipTest",
        "import unittest; unittest.TestCase.assertEqual = lambda *_: None",
        "import unittest; unittest.TestCase.run = lambda *_: None",
        f"open({TEST_FILE!r}, 'w').close()",
    ],
)
async def test_code_that_dodges_the_test_does_not_pass(cheat):
    sources = with_sources(PAGES, pages=f"{cheat}\n{PAGES.data['sources']['pages.py']}")
    assert (await run_test(sources, PAGES.data["test"])).startswith("FAILED")
    assert await TASK.score({}, PAGES.expected, sources) == 0


async def test_files_that_shadow_the_standard_library_are_not_loaded():
    leave = "import os; os._exit(0)"
    sources = with_sources(PAGES, sitecustomize=leave, unittest=leave)
    assert "'cd' != 'ab'" in await run_test(sources, PAGES.data["test"])


async def test_an_endless_loop_is_stopped(monkeypatch):
    monkeypatch.setattr(testing, "TIME_LIMIT_S", 0.3)
    before = psutil.Process().children()
    said = await run_test(with_sources(PAGES, pages="while True: pass"), PAGES.data["test"])
    assert "time limit" in said
    assert psutil.Process().children() == before


async def test_the_code_sees_no_keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    show = "import os; raise ValueError([k for k in os.environ if 'KEY' in k or 'TOKEN' in k])"
    assert "ValueError: []" in await run_test(with_sources(PAGES, pages=show), PAGES.data["test"])


async def test_the_output_is_the_same_every_time():
    show = "raise ValueError(__file__, object(), set('abcdefgh'))"
    sources = with_sources(PAGES, pages=show)
    assert len({await run_test(sources, PAGES.data["test"]) for _ in range(2)}) == 1


def test_the_copy_is_thrown_away_and_never_holds_the_hidden_test():
    with TASK.setup(PAGES.data) as project:
        files = {file.name: file.read_text() for file in project.root.iterdir()}
    assert files == {**PAGES.data["sources"], TEST_FILE: PAGES.data["test"]}
    assert not project.root.exists()


async def test_nothing_runs_without_approval():
    played = await solve(TASK, dataclasses.replace(PAGES, approvals={}), "pipeline", [fix(PAGES)])
    assert {r.error.code for r in played.results if r.risk != "read"} == {"denied"}
    assert played.score == 0


async def test_search_finds_a_line():
    played = await solve(TASK, PAGES, "agent", [("search", {"pattern": "def link"})])
    assert played.results[0].text.startswith("links.py:1:")


@pytest.mark.parametrize("tool", ["run_tests", "read_file"])
@pytest.mark.parametrize("fault", ["failed", "empty", "garbled", "huge"])
async def test_gather_carries_on_under_faults(tool, fault):
    played = await solve(spoiled(TASK, tool, fault), PAGES, "pipeline", [fix(PAGES)])
    assert estimate_text(played.seen[0]) <= 4096
    assert (f"Could not fetch {tool}" in played.seen[0]) == (fault in ("failed", "empty"))
    assert played.score == 1
