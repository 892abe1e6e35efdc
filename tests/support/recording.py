"""Running one trial with faults, and playing it again from its stored form."""

from dataclasses import dataclass
from pathlib import Path

from agent_or_not.benchmarks import records
from agent_or_not.benchmarks.arms import entrants
from agent_or_not.benchmarks.faults.spec import parse_faults
from agent_or_not.benchmarks.replaying.replay import first_divergence
from agent_or_not.benchmarks.schedule import Job
from agent_or_not.benchmarks.settings import Settings
from agent_or_not.benchmarks.trials import Rig, run_trial
from agent_or_not.core.trial import Trial


@dataclass
class Recording:
    rig: Rig
    job: Job
    trial: Trial
    entries: list
    """As they come back from a run's file."""

    def events(self, kind):
        return [entry.event for entry in self.entries if isinstance(entry.event, kind)]

    async def divergence(self, task=None):
        rig = Rig(task or self.rig.task, {}, {}, self.rig.budget, faults=self.rig.faults)
        (entrant,), (model,) = self.rig.entrants.values(), self.rig.models.values()
        return await first_divergence(rig, self.job, entrant, model.info, self.entries)


async def record(task, arm, model, faults=None, budget=None, case=0, **settings):
    name = model.info.name
    (entrant,) = entrants(Settings(task=task.name, mode=arm, **settings), [name])
    budget = budget or task.budget
    rig = Rig(task, {arm: entrant}, {name: model}, budget, faults=parse_faults(faults))
    job, lines = Job(task.cases[case], arm, 0), []
    trial = await run_trial(rig, job, lambda entry: lines.append(records.encode_entry(0, entry)))
    return Recording(rig, job, trial, [records.decode_entry(line, Path(), 0) for line in lines])
