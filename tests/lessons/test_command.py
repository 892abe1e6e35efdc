"""`bench learn` as its reader meets it."""

import re
import shutil
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from agent_or_not.benchmarks.store.reading import RECORDINGS, StoredRun
from agent_or_not.core import formatting as units
from agent_or_not.lessons.course import LESSONS, find_lesson
from agent_or_not.report.build import build_report
from agent_or_not.report.terminal import WIDTH
from tests.support.cli import BENCH, bench, environment
from tests.support.runs import duel, store
from tests.support.server import ChatServer, answer
from tests.support.shared import ROOT


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_a_lesson_concludes_from_its_recordings(lesson, tmp_path):
    page = bench("learn", lesson.name, cwd=tmp_path).stdout
    endings = re.findall(r"^This run (?:bears|goes|does not) .*\.\n(.+)", page, re.M)
    assert len(endings) == 1 + bool(lesson.second)
    assert max(len(line) for line in page.splitlines() if "bench view" not in line) <= WIDTH
    for name in (*lesson.recordings, *(lesson.second.recordings if lesson.second else ())):
        notes = StoredRun.open(RECORDINGS / name).manifest.notes if "published" in name else ()
        assert [note for note in notes if "".join(note.split()) not in "".join(page.split())] == []


def test_a_lessons_figures_are_those_of_the_report():
    lesson = find_lesson("known-steps")
    folder = RECORDINGS / lesson.recordings[0]
    run, finding = StoredRun.open(folder), lesson.read(folder)
    report = build_report(replace(run, manifest=replace(run.manifest, arms=("pipeline", "agent"))))
    (gain,) = report.comparisons
    assert units.signed_points(gain.difference) in finding.sentences[0]
    assert f"to {units.signed_points(gain.gain_at_most)}" in finding.conclusion


@pytest.mark.parametrize("name", ["token-growth", "evidence", "hidden-workflow"])
def test_a_run_with_scores_and_no_logs_settles_nothing(name, tmp_path):
    lesson = find_lesson(name)
    run = store(tmp_path, duel(3, 3, 3), task=lesson.experiment.task, origin="import")
    assert (
        "does not settle the claim" in bench("learn", name, "--run", run.path, cwd=tmp_path).stdout
    )


@pytest.mark.parametrize(("repeats", "is_cut_short"), [(1, False), (2, True)])
def test_a_lesson_says_when_its_run_is_unfinished(tmp_path, repeats, is_cut_short):
    run = store(tmp_path, duel(3, 3, 3), task="contracts", repeats=repeats)
    page = " ".join(bench("learn", 1, "--run", run.path, cwd=tmp_path).stdout.split())
    assert ("The run is unfinished." in page) == is_cut_short


def test_a_live_lesson_names_a_trial_that_the_provider_failed(tmp_path):
    stalls_s = iter([4])
    with ChatServer(lambda body: time.sleep(next(stalls_s, 0)) or answer(body, {})) as server:
        words = ["learn", 4, "--live", *server.flags, "--limit", 2, "--timeout", 3]
        said = " ".join(bench(*words, cwd=tmp_path).stdout.split())
    assert "1 trial ended in provider_error" in said


def test_the_contents_name_every_lesson(tmp_path):
    contents = bench("learn", cwd=tmp_path).stdout
    assert [lesson.name for lesson in LESSONS if lesson.name not in contents] == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_at_a_terminal_the_result_waits_for_the_prediction(tmp_path):
    import pexpect

    run = store(tmp_path, duel(0, 30, 30), task="contracts")
    program, *words = [*BENCH, "learn", "1", "--run", str(run.path)]
    with pexpect.spawn(program, words, env=environment(), encoding="utf-8", timeout=60) as lesson:
        for typed in ("maybe", "A"):
            lesson.expect_exact("or just Enter: ")
            assert "What it shows" not in lesson.before
            lesson.sendline(typed)
        lesson.expect_exact("(c) The pipeline. You predicted (a).")
        lesson.expect_exact("bears the claim out")


@pytest.mark.parametrize("name", ["next-step", "budgets", "empty-results"])
def test_a_live_lesson_is_stored_and_reads_the_same_again(tmp_path, name):
    with ChatServer(lambda body: answer(body, {})) as server:
        words = ["learn", name, "--live", *server.flags, "--limit", 2, "--out", "mine"]
        live = bench(*words, cwd=tmp_path).stdout
    assert ("on openai-chat:test, 2 cases" in live, "A second test" in live) == (True, False)
    assert bench("learn", name, "--run", "mine", cwd=tmp_path).stdout == live


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        (["13"], "from 1 to 12"),
        (["missing-fact", "--live"], "Leave out --live"),
        (["which-tasks", "--run", RECORDINGS / "triage"], "published runs only"),
        (["budget"], "Did you mean budgets?"),
        (["1", "--model", "openai:gpt-5-mini"], "Add --live"),
        (["--live"], "Name the lesson"),
        (["1", "--live", "--run", "x"], "Give one of them"),
        (["1", "--run", "nowhere"], "is not a run"),
        (["5", "--run", RECORDINGS / "triage"], "bench stress flights"),
        (["7", "--run", RECORDINGS / "triage"], "--max-turns 3"),
        (["1", "--live", "--model", "nope:x"], "nope"),
    ],
)
def test_a_mistake_is_named_before_the_lesson_starts(tmp_path, words, fix):
    done = bench("learn", *words, cwd=tmp_path, code=2)
    assert (fix in done.stderr, done.stdout) == (True, "")


def test_a_wheel_holds_the_recordings_and_none_of_the_users_runs(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    shutil.copytree(ROOT, source, symlinks=True, ignore=litter)
    shutil.copytree(ROOT / "tests/fixtures/format-1", source / "results/local/private")
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if "results/local" in name]
        wheel.extractall(site)
    for number in (1, 5):
        shown = bench("learn", number, cwd=tmp_path, env={"PYTHONPATH": str(site)}).stdout
        assert f"bench view {site}" in shown
    installed = {"PYTHONPATH": str(site), "TMPDIR": str(tmp_path), "BROWSER": "true"}
    page = bench("view", site / "agent_or_not/results/budget", cwd=tmp_path, env=installed).stdout
    assert (Path(page.strip()).is_file(), list(site.rglob("report.html"))) == (True, [])
    named = "results/published/humaneval"
    page = bench("view", named, cwd=tmp_path, env=installed).stdout
    assert "Licence: MIT" in Path(page.strip()).read_text("utf-8")
    assert (list(site.rglob("report.html")), (tmp_path / "results").exists()) == ([], False)
    published = (site / "agent_or_not/results/published", RECORDINGS / "published")
    copied, kept = ({path.name for path in folder.iterdir()} for folder in published)
    assert copied == kept - {"studies.png"}
    shipped = {path.name for path in (site / "agent_or_not/results").iterdir()}
    assert shipped >= {Path(name).parts[0] for each in LESSONS for name in each.recordings}
