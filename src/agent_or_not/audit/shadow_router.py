"""The router of a shadow test: the real model, or else a text classifier that stands in."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from itertools import islice
from typing import Any

from agent_or_not.audit.learner.classifier import Classifier, Vectoriser
from agent_or_not.audit.learner.examples import MIN_SUPPORT, input_of
from agent_or_not.audit.learner.wording import Wording
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.running.planning import make_plan
from agent_or_not.benchmarks.settings.run import Settings
from agent_or_not.core.errors import RunPaused
from agent_or_not.core.harness import Harness
from agent_or_not.core.model import Model
from agent_or_not.core.outcome import UNSCORED, Halt
from agent_or_not.core.task import Task
from agent_or_not.core.text import count
from agent_or_not.core.trace import Trace
from agent_or_not.models.registry import open_models
from agent_or_not.pipelines.workflow.limits import RemainingBudget
from agent_or_not.pipelines.workflow.prompts import reply_value
from agent_or_not.pipelines.workflow.requests import RequestFailed, RouteRequest
from agent_or_not.pipelines.workflow.routing import intent_by_form, router_choices, router_request
from agent_or_not.pipelines.workflow.steps import NO_INTENT, Intent, Steps, every_step

_MAX_SAMPLE = 500


class ShadowRouter:
    """Routes with no model. It learns from the workflow's examples and forms, never from a path."""

    def __init__(self, steps: Steps, traces: Iterable[Trace]) -> None:
        self.model_name: str | None = None
        self.calls = 0
        self.cost_usd: float | None = None
        routes = [step.route for step in every_step(steps) if step.route]
        texts = list(map(input_of, islice(traces, _MAX_SAMPLE)))
        self._classifiers = {id(intents): _classifier(intents, texts) for intents in routes}
        self._stood_in: set[int] = set()

    def choice(self, request: RouteRequest) -> Any:
        self._stood_in.add(hash(request.text))
        classifier = self._classifiers[id(request.intents)]
        return (classifier and classifier.label_of(request.text)) or NO_INTENT

    async def ask_waiting(self) -> bool:
        """Ask the model what `choice` could not answer yet. Return whether there was anything."""
        return False

    def notes(self) -> Iterator[str]:
        if self._stood_in:
            yield (
                "A simple text classifier stood in for the router on "
                f"{count(len(self._stood_in), 'input')} of no known form. A model may route them "
                "otherwise: give --model to test the real one."
            )


class _ModelRouter(ShadowRouter):
    """Asks the model once for each distinct input, as the workflow arm would."""

    def __init__(self, plan: Plan, model: Model) -> None:
        super().__init__((), ())
        self.model_name, self.cost_usd = plan.endpoints[0].name, 0.0
        self._plan, self._model = plan, model
        self._slots = asyncio.Semaphore(plan.concurrency)
        self._choices: dict[tuple[int, str], Any] = {}
        self._waiting: dict[tuple[int, str], RouteRequest] = {}

    def choice(self, request: RouteRequest) -> Any:
        if (key := (id(request.intents), request.text)) not in self._choices:
            self._waiting[key] = request
        return self._choices.get(key, NO_INTENT)

    async def ask_waiting(self) -> bool:
        waiting, self._waiting = self._waiting, {}
        asking = [asyncio.ensure_future(self._ask(request)) for request in waiting.values()]
        try:
            self._choices.update(zip(waiting, await asyncio.gather(*asking), strict=True))
        finally:
            for each in asking:
                each.cancel()
            await asyncio.gather(*asking, return_exceptions=True)
        return bool(waiting)

    async def _ask(self, request: RouteRequest) -> Any:
        async with self._slots:
            problem = self._plan.loaded.task.problem(request.text)
            harness = Harness(problem, self._model, self._plan.budget)
            reply = await harness.meter.ask(router_request(request.intents, request.text))
        spent, so_far = harness.log.state.cost_usd, self.cost_usd
        self.calls += 1
        self.cost_usd = None if spent is None or so_far is None else so_far + spent
        if not isinstance(reply, Halt):
            return reply_value(reply, "text", router_choices(request.intents))
        if reply.reason in UNSCORED:  # To hand these over would pass a router that was not tested.
            raise RunPaused(f"The router's provider failed: {reply.detail} Run the test again.")
        return RequestFailed(reply.detail)

    def notes(self) -> Iterator[str]:
        if failed := sum(isinstance(each, RequestFailed) for each in self._choices.values()):
            yield f"The router gave no usable reply for {count(failed, 'input')}, which hand over."


@asynccontextmanager
async def open_router(
    task: Task, steps: Steps, traces: Iterable[Trace], model: str | None, base_url: str | None
) -> AsyncIterator[ShadowRouter]:
    """Open the model if there is one and the workflow routes. No MCP server is started."""
    if model is None or not any(step.route for step in every_step(steps)):
        yield ShadowRouter(steps, traces)
        return
    settings = Settings(task=task.name, mode="workflow", models=(model,))
    plan = make_plan(settings.updated({"base_url": base_url}), task, {}, with_cases=False)
    async with open_models(plan.endpoints) as (opened,):
        yield _ModelRouter(plan, opened)


def _classifier(intents: Sequence[Intent], texts: Sequence[str]) -> Classifier[str] | None:
    """Fit a classifier to what the router is shown, and to the inputs that have a known form."""
    shown = [(text, i.name) for i in intents for text in (i.description, *i.examples) if text]
    formed = [(text, intent_by_form(intents, text, RemainingBudget())) for text in texts]
    known = shown * MIN_SUPPORT + [(text, name) for text, name in formed if name]
    if not known:
        return None
    wordings = [Wording.of(Trace(id="", input=text, calls=())) for text, _ in known]
    return Classifier(Vectoriser(wordings), [name for _, name in known])
