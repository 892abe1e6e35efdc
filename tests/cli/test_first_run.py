"""The default first run. A scripted server stands where the embedded model's would."""

import json
import threading
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
import typer
from typer.testing import CliRunner

from agent_or_not.benchmarks.running import executor, schedule
from agent_or_not.benchmarks.running.planning import make_plan
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.benchmarks.store.reading import RECORDINGS, StoredRun
from agent_or_not.benchmarks.store.writing import write_run
from agent_or_not.benchmarks.trial.attempt import run_trial
from agent_or_not.cli import progress
from agent_or_not.cli import run as commands
from agent_or_not.models.local import DEFAULT_MODEL
from agent_or_not.models.local import server as embedded
from agent_or_not.models.local.source import parse_source
from agent_or_not.report.reference_run import compare_with_recording, recording_for
from agent_or_not.report.terminal import screen_lines
from tests.support.cli import bench
from tests.support.server import ChatServer, answer, text
from tests.support.sums import write_task


@pytest.fixture
def in_process(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(commands.run)
    app.command()(commands.resume)

    def invoke(server, *words):
        @asynccontextmanager
        async def serve(name):
            yield embedded.LocalServer(server.url, "no-secret-key", 8192, "scripted", "none")

        monkeypatch.setattr("agent_or_not.models.registry.serve", serve)
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0
        return json.loads(done.stdout) if "--json" in words else done.stdout, done.stderr

    return invoke


FIRST = ("run", "contracts", "--max-turns", "1", "--out", "run", "--json")


def test_a_case_that_is_half_done_at_the_limit_is_left_out_and_can_be_added(
    in_process, monkeypatch, tmp_path
):
    release = threading.Event()

    def stalls_on_the_fourth(_):
        if len(server.requests) == 4:
            release.wait(60)
        return text("{}")

    monkeypatch.setattr(schedule, "TIME_LIMIT_S", 2.0)
    with ChatServer(stalls_on_the_fourth) as server:
        report, said = in_process(server, *FIRST)
        release.set()
        stored = StoredRun.open(tmp_path / "run")
        assert (report["cases"], report["finished"], report["anytime_valid"]) == (1, True, True)
        assert [trial.case for trial in stored.trials()] == [*stored.manifest.cases] * 2
        assert "--limit 1 " in report["command"]
        assert any("ran out of time after 1 of" in w["message"] for w in report["warnings"])
        assert "after 5 minutes" in " ".join(said.split())
        assert in_process(server, "resume", "run", "--json")[0] == report
        more, _ = in_process(server, "resume", "run", "--limit", "3", "--json")
    assert (more["cases"], more["finished"], more["unpaired_cases"]) == (3, True, [])


@pytest.mark.parametrize("limit_s", [1e-6, 600])
def test_the_first_case_always_ends_and_a_fast_machine_runs_the_whole_sample(
    in_process, monkeypatch, limit_s
):
    planned = len(make_plan(Settings(task="contracts")).cases)
    monkeypatch.setattr(schedule, "TIME_LIMIT_S", limit_s)
    with ChatServer(lambda _: text("{}")) as server:
        report, said = in_process(server, *FIRST)
    assert report["cases"] == (1 if limit_s < 1 else planned) == len(server.requests) / 2
    assert ("ran out of time" in json.dumps(report)) == (limit_s < 1)
    assert (f"1 of its {planned} cases" in said) == (limit_s < 1)
    assert said.count(" | agent ") == min(report["cases"], 20)


def test_the_sample_shows_its_verdict_forming_and_ends_once_it_is_decided(in_process, monkeypatch):
    async def only_the_agent_is_right(context, job, *rest):
        trial = await run_trial(context, job, *rest)
        right = job.arm == "agent"
        return replace(trial, score=float(right), failure=None if right else "wrong_answer")

    monkeypatch.setattr(schedule, "MIN_SAMPLE", 30)
    monkeypatch.setattr(executor, "run_trial", only_the_agent_is_right)
    monkeypatch.setattr(progress, "_LINE_EVERY_S", 0)
    with ChatServer(lambda _: text("{}")) as server:
        report, said = in_process(server, *FIRST)
    assert (report["verdict"]["status"], report["verdict"]["choice"]) == ("decided", "agent")
    assert (report["finished"], report["anytime_valid"]) == (True, True)
    assert 2 < report["cases"] == len(server.requests) / 2 < 20
    assert said.count("So far undecided") > 2
    assert said.count("Decided: use agent") == 1


@pytest.mark.parametrize(
    ("options", "concurrency", "timeout_s"),
    [
        ({"all_cases": True}, 4, 1200),
        ({}, 1, 300),
        ({"all_cases": True, "concurrency": 1}, 1, 300),
        ({"all_cases": True, "timeout_s": 60}, 1, 60),
        ({"all_cases": True, "max_p95_s": 20}, 1, 300),
        ({"concurrency": 16}, 4, 300),
        ({"concurrency": 16, "models": ("local:some/other/model.gguf",)}, 1, 300),
    ],
)
@pytest.mark.skipif(not parse_source("").suits_openvino, reason="llama.cpp shares no passes.")
def test_trials_share_the_model_unless_their_time_is_at_stake(options, concurrency, timeout_s):
    plan = make_plan(Settings(task="contracts").updated(options), allow_time_limit=True)
    again = make_plan(plan.settings)  # as `bench resume` does
    for each in (plan, again):
        assert (each.concurrency, each.budget.timeout_s) == (concurrency, timeout_s)


@pytest.mark.skipif(not parse_source("").suits_openvino, reason="llama.cpp shares no passes.")
@pytest.mark.parametrize("flags", [(), ("--concurrency", "1")])
def test_the_report_says_if_trials_shared_the_model(in_process, flags):
    with ChatServer(lambda _: text("{}")) as server:
        report, _ = in_process(server, *FIRST, "--limit", "2", *flags)
    assert any(each["code"] == "shared_model" for each in report["warnings"]) == (not flags)


@pytest.mark.parametrize(
    ("options", "timed"),
    [
        ({}, True),
        ({"models": (f"local:{DEFAULT_MODEL}",), "seed": 3}, True),
        ({"limit": 5}, False),
        ({"all_cases": True}, False),
        ({"until_decided": True}, False),
        ({"split": "dev"}, False),
        ({"tags": ("long",)}, False),
        ({"repeats": 2}, False),
        ({"faults": "terse-error"}, False),
        ({"models": ("local:someone/other",)}, False),
        ({"models": ("openai-chat:m",), "base_url": "http://127.0.0.1:9/v1"}, False),
    ],
)
def test_only_the_default_sample_on_the_default_model_is_held_to_a_time(options, timed):
    plan = make_plan(Settings(task="contracts", **options), allow_time_limit=True)
    assert (plan.time_limit_s is not None) == timed


def test_all_that_the_first_run_prints_fits_one_screen(in_process):
    with ChatServer(lambda _: text("{}")) as server:
        shown, said = in_process(server, "run", "contracts", "--max-turns", "1", "--mode", "both")
    assert screen_lines((said + shown).rstrip("\n")) <= 35
    assert "bench view" in said


def test_a_large_run_shows_its_first_cases_and_not_all(tmp_path):
    with ChatServer(lambda body: answer(body, {"total": 0})) as server:
        done = bench(
            "run", write_task(tmp_path, 40), "--json", "--details", *server.flags, cwd=tmp_path
        )
    assert json.loads(done.stdout)["cases"] == 40
    assert 20 <= done.stderr.count(" | agent ") < 25
    assert "ecorded" not in done.stderr


def test_a_resumed_case_is_shown_with_its_stored_arm_from_one_reading(in_process, monkeypatch):
    with ChatServer(lambda _: text("{}")) as server:
        in_process(server, *FIRST, "--limit", "2")
        trials = Path("run", "trials.jsonl")
        trials.write_bytes(b"".join(trials.read_bytes().splitlines(keepends=True)[:-1]))
        read, trials_of = [], StoredRun.trials
        monkeypatch.setattr(StoredRun, "trials", lambda run: read.append(run) or trials_of(run))
        _, said = in_process(server, "resume", "run", "--json")
    assert said.count(" | agent ") == 1
    assert len({id(run) for run in read}) == 2  # The run before, and the run after.


def test_a_gate_on_one_arm_is_refused_before_any_request(tmp_path):
    with ChatServer(lambda body: answer(body, {"total": 0})) as server:
        words = ["run", write_task(tmp_path), "--mode", "pipeline", "--gate", *server.flags]
        assert "the only arm" in bench(*words, cwd=tmp_path, code=2).stderr
    assert not server.requests


RECORDED = StoredRun.open(RECORDINGS / "contracts")
BOTH = ("pipeline", "agent")


def few_cases(folder, change=lambda trial: trial, **described):
    cases = RECORDED.manifest.cases[:3]
    with write_run(folder, replace(RECORDED.manifest, cases=cases, arms=BOTH, **described)) as run:
        for trial in RECORDED.whole_trials():
            if trial.case in cases and trial.arm in BOTH:
                run.add_trial(change(replace(trial, score=0.125, log_id=None)))
    return run.stored()


def test_the_recording_is_shown_on_the_same_cases_and_on_all(tmp_path):
    run = few_cases(tmp_path)
    shown = compare_with_recording(run, recording_for(run, RECORDINGS))
    rows = {x.split("  ")[0]: x.split()[-2:] for x in shown.splitlines()}
    every = RECORDED.manifest.cases
    for label, cases in (("the same 3", every[:3]), (f"all {len(every)}", every)):
        trials = [trial for trial in RECORDED.trials() if trial.case in cases]
        means = [fmean(t.score for t in trials if t.arm == arm) for arm in BOTH]
        shown_means = [float(cell.rstrip("%")) / 100 for cell in rows[f"Recorded, {label} cases"]]
        assert shown_means == pytest.approx(means, abs=6e-4)
    assert rows["This run, 3 cases"] == ["12.5%", "12.5%"]
    assert RECORDED.manifest.models[0].name in shown
    assert "differs" not in shown


def test_what_differs_from_the_recording_is_said(tmp_path):
    model = replace(RECORDED.manifest.models[0], name="openai:other")
    shown = compare_with_recording(few_cases(tmp_path, models=(model,), task_hash="new"), RECORDED)
    assert "in: the model, the task's version or prompt." in shown


@pytest.mark.parametrize("change", [{"input_hash": "new"}, {"expected": {}}, {"score": None}])
def test_a_case_that_has_changed_or_has_no_score_is_not_compared(tmp_path, change):
    assert (
        compare_with_recording(
            few_cases(tmp_path, lambda trial: replace(trial, **change)), RECORDED
        )
        is None
    )


@pytest.mark.parametrize("change", [{"data": "x"}, {"faults": "terse-error"}, {"task": "/c.yaml"}])
def test_other_data_or_a_task_of_the_same_name_has_no_recording(tmp_path, change):
    run = few_cases(tmp_path, settings=replace(RECORDED.manifest.settings, **change))
    assert recording_for(run, RECORDINGS) is None
