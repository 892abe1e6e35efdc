"""The flaws that keep a run from supporting a verdict, and how to mend each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agent_or_not.benchmarks.settings.arm_names import the
from agent_or_not.benchmarks.verdict.evidence import ArmEvidence
from agent_or_not.core.circumstances import WRITE_GATHER, Flaw


def spoiling(arms: Sequence[ArmEvidence]) -> tuple[Flaw, ...]:
    """Return the flaws that rule out any verdict, whichever arm leads."""
    return tuple(dict.fromkeys(flaw for arm in arms for flaw in arm.flaws))


def given_the_data(
    arms: Sequence[ArmEvidence], leader: str | None
) -> tuple[list[ArmEvidence], tuple[Flaw, ...]]:
    """Return the arms as they might be if each single call had seen what the leader looked up.

    On the cases where it did not, a single call is given the leader's score. The flaws name the
    tools, and are empty if there is no such case.
    """
    best = next((arm for arm in arms if arm.name == leader), None)
    if not (best and best.lookups and any(arm.no_gather for arm in arms)) or best.no_gather:
        return list(arms), ()
    unseen = np.any(list(best.lookups.values()), axis=0)

    def matched(arm: ArmEvidence) -> ArmEvidence:
        return replace(
            arm,
            scores=np.where(unseen, np.fmax(arm.scores, best.scores), arm.scores),
            lowest=np.where(unseen, np.maximum(arm.lowest, best.lowest), arm.lowest),
            highest=np.where(unseen, np.maximum(arm.highest, best.highest), arm.highest),
            open=None,
        )

    flaws = tuple(Flaw("unseen_data", tool) for tool in _commonest_first(best.lookups))
    return [matched(arm) if arm.no_gather else arm for arm in arms], flaws


def _commonest_first(cases_by_tool: Mapping[str, NDArray[np.bool_]]) -> list[str]:
    used = (tool for tool, cases in cases_by_tool.items() if cases.any())
    return sorted(used, key=lambda tool: (-cases_by_tool[tool].sum(), tool))


def explain(flaws: Sequence[Flaw], arms: Sequence[ArmEvidence]) -> Iterator[str]:
    """Yield the sentences that give the first flaw's cause and its fix."""
    kind, tool = flaws[0].kind, flaws[0].tool
    if kind == "unseen_data":
        blind = " and ".join(the(arm.name) for arm in arms if arm.no_gather)
        yield (
            f"The comparison is unfair: the leading arm got data from {tool} that {blind} never "
            f"saw, because the task has no `gather`. {WRITE_GATHER}"
        )
    elif kind == "shared_server":
        yield (
            f"The trials were not independent: {tool} wrote to an MCP server at a URL, which all "
            "trials share. Give the server's `command` in place of its `url`, so that each trial "
            "gets a fresh one, and run again. If the tool only reads, set its `risk` to `read` in "
            "the server's settings."
        )
    elif kind == "shared_folder":
        yield (
            f"The trials were not independent: {tool} could change a folder that all trials share. "
            "Call `toolset` with no folder, have the task's `setup` yield a fresh one for each "
            "trial, and run again."
        )
    else:
        yield (
            f"The trials were not independent: the same call to {tool} got another result after "
            "another trial's write. Make each trial start from the same state, and run again: an "
            "MCP server must keep its data in memory or in a temporary copy that it makes when it "
            "starts, and a Python tool in `context.state`. If no tool of yours writes, set their "
            "`risk` to `read`."
        )
