"""A run's description: what was asked for, with what, and on which cases."""

import platform
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Literal

from agent_or_not.benchmarks.settings.arm_names import kind_of, model_of
from agent_or_not.benchmarks.settings.criteria import Criteria
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.core.budget import Budget
from agent_or_not.core.messages import Json
from agent_or_not.core.model import ModelInfo

FORMAT = 1
_FIRST_BUILT_IN_ARMS = ("pipeline", "repair", "workflow", "hybrid", "agent")

CASES_READ_DIFFERENTLY = (
    "If you changed no file, an earlier version read the cases otherwise (conversations, images, "
    "documents, sheets or encodings), and only that version can go on with this run."
)
"""The advice for a `data_hash` that differs although no file has changed."""

RECORDED_TOOLS = (
    "The tools answered from a recording, and did not run. Real tools may take more or less "
    "time. The first lines of the task file say how to connect them."
)
"""The note of a run on a distilled task, which cannot solve new inputs as it is."""


Origin = Literal["run", "import", "replay", "rescore", "chat", "audit"]
"""The command that made a stored run."""


@dataclass(frozen=True, kw_only=True)
class RunKind:
    """What the runs of one origin hold and allow. Code asks this, and never compares origins."""

    is_original: bool = False
    """The arms ran for this very run, on the task that its settings and hashes describe."""
    is_metered: bool = False
    """Our meter counted its model calls, so its costs and its fairness are known."""
    is_replayed: bool = False
    """The arms ran again on recorded replies, and kept the recorded timings."""
    is_imported: bool = False
    """It holds another harness's scores, and no events. Importing again adds to it."""
    is_from_traces: bool = False
    """It holds one agent's traces, so it has no second arm to compare or to label against."""
    can_resume: bool = False
    """`bench resume` can add trials to it."""
    can_solve: bool = False
    """`bench solve` can put one of its arms to work."""
    has_scores: bool = True
    """Its trials can have scores, so it has a report."""
    has_planned_trials: bool = True
    """It is unfinished until every arm has a trial for each case and repeat."""
    has_user_turns: bool = False
    """A person wrote its later messages in the user's role, which are otherwise the harness's."""
    notes_name_files: bool = True
    """Its notes may name the user's files, so a redacted report leaves them out."""


KINDS: dict[Origin, RunKind] = {
    "run": RunKind(
        is_original=True, is_metered=True, can_resume=True, can_solve=True, notes_name_files=False
    ),
    "rescore": RunKind(is_metered=True, can_resume=True, can_solve=True),
    "replay": RunKind(is_metered=True, is_replayed=True, can_solve=True),
    "chat": RunKind(
        is_metered=True, has_scores=False, has_planned_trials=False, has_user_turns=True
    ),
    "import": RunKind(is_imported=True, has_planned_trials=False),
    "audit": RunKind(is_from_traces=True, notes_name_files=False),
}


def _versions() -> dict[str, str]:
    packages = ("agent-or-not", "instructor", "pydantic")
    system = f"{platform.system()} {platform.machine()}"
    return {name: version(name) for name in packages} | {
        "python": platform.python_version(),
        "system": system,
    }


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The contents of a run's `manifest.json`: its settings, arms, models, cases and hashes."""

    format: int = FORMAT
    origin: Origin = "run"
    task: str
    arms: tuple[str, ...]
    """The arms in their stated order. With several models, each is named `arm@model`."""
    unranked: tuple[str, ...] | None = None
    """The arms with no stated rank, which are ordered by what they used. None if not recorded."""
    models: tuple[ModelInfo, ...] = ()
    criteria: Criteria = field(default_factory=Criteria)
    sequential: bool = False
    """Whether the number of trials could depend on how they went, by stopping or extending."""
    stopped_early: bool = False
    """Whether the run is complete without all its trials, because the verdict did not need them."""
    drops_arms: bool = False
    """Whether an arm may end before the others. It then owes only the cases up to its last."""
    repeats: int = 1
    concurrency: int = 1
    """How many trials each process ran at once when the run began."""
    settings: Settings | None = None
    budget: Budget | None = None
    judged: dict[str, str] = field(default_factory=dict)
    """The fields that a judge scored, each with its rubric."""
    questions: dict[str, str] = field(default_factory=dict)
    """For each field, a hash of what was asked. Labels carry over to runs that ask the same."""
    workflow: tuple[Json, ...] = ()
    """The task's declared steps, if an arm followed them."""
    workflow_arms: tuple[str, ...] = ()
    """The arms that followed `workflow`."""
    described: dict[str, str] = field(default_factory=dict)
    """A description of each arm that is a variant or a user's function."""
    variant_of: dict[str, str] = field(default_factory=dict)
    """For each variant among the arms, the arm that it changes."""
    task_version: int | None = None
    """The declared version of a built-in task."""
    task_hash: str | None = None
    """A hash of the task without its cases. None if it is unknown."""
    data_hash: str | None = None
    """A hash of all the task's cases with their labels, whichever of them were run."""
    request_hash: str | None = None
    """A hash of the task and its cases, without the scorer, the snapshot and the labels."""
    snapshot_hash: str | None = None
    """A hash of the task's code with its snapshot, if it takes one, but without its scorer."""
    inputs: tuple[str, ...] = ()
    """The user's files that the run was made from, as absolute paths. No report replaces one."""
    guessed_encodings: dict[str, str] = field(default_factory=dict)
    """Each of the user's files that was not in Unicode, with the encoding that was guessed."""
    command: str | None = None
    """The command that makes this run again."""
    notes: tuple[str, ...] = ()
    """What a reader of the report should know about how the run was made."""
    recorded_tools: bool = False
    """Whether the task's tools answer from a recording, as those of a distilled task do."""
    created: str = field(default_factory=now)
    versions: dict[str, str] = field(default_factory=_versions)
    available_cases: int | None = None
    """How many cases the task has in the run's split and tags. None if it was not recorded."""
    cases: tuple[str, ...] = ()
    """The ids of the cases to run, in their seeded order."""

    @property
    def kind(self) -> RunKind:
        """What this run holds, and what can be done with it."""
        return KINDS[self.origin]

    def model_of(self, arm: str) -> str | None:
        """Return the name of the model that an arm ran on, or None if the run names none."""
        return model_of(arm) or (self.models[0].name if self.models else None)

    def unranked_arms(self) -> set[str]:
        """Return `unranked` or, where a run does not record it, what its names and command show."""
        if self.unranked is not None:
            return set(self.unranked)
        if "--order" in (self.command or "").split():
            return set()
        kinds = {arm: self.variant_of.get(arm, kind_of(arm)).lower() for arm in self.arms}
        return {arm for arm, kind in kinds.items() if kind not in _FIRST_BUILT_IN_ARMS}
