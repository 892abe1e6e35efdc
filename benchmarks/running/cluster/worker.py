"""A worker's side of a run. It has its own event loop, so that Dask's work delays no trial."""

import asyncio
import itertools
import logging
import pickle
import threading
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from agent_or_not.benchmarks.running.cluster.updates import (
    Ended,
    Logged,
    Reserve,
    Scored,
    Settle,
    Update,
)
from agent_or_not.benchmarks.running.executor import LocalExecutor, open_local_executor
from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.benchmarks.store import records
from agent_or_not.core.budget import RunCostLimit
from agent_or_not.core.errors import BenchError, RunPaused, SetupError
from agent_or_not.core.events import Entry
from agent_or_not.core.harness import describe_crash
from agent_or_not.core.model import ModelInfo
from agent_or_not.core.secrets import Mask
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.tools import sandbox

T = TypeVar("T")

POLL_S = 2.0
"""The longest that `collect` waits for an update."""
LEASE_S = 60.0
"""A session closes if its client is silent for this long, which means that it was killed."""

_sessions: dict[str, "WorkerSession"] = {}


async def call(run: str, method: str, *arguments: Any) -> Any:
    """Call a method of the run's session. A `BenchError` is returned, or Dask would log it."""
    if method == "open":
        logging.getLogger("distributed.worker").addFilter(_is_worth_logging)
        _sessions[run] = WorkerSession(lambda: _sessions.pop(run))
    if run not in _sessions:
        raise ConnectionError("The worker has been restarted, or has given the client up.")
    session = _sessions[run]
    work = asyncio.run_coroutine_threadsafe(
        getattr(session, method)(*arguments), await asyncio.wrap_future(session.loop)
    )
    try:
        return await asyncio.wrap_future(work)
    except BenchError as error:
        return error


def _is_worth_logging(record: logging.LogRecord) -> bool:
    return not str(record.msg).startswith("Run out-of-band function")


class WorkerSession:
    """One run on one worker: its models, its running batches and the updates not yet collected."""

    def __init__(self, on_close: Callable[[], object]) -> None:
        self.loop: Future[asyncio.AbstractEventLoop] = Future()
        self._on_close = on_close
        self._updates: list[Update] = []
        self._has_updates, self._asked = asyncio.Event(), asyncio.Event()
        self._closing, self._closed = asyncio.Event(), asyncio.Event()
        self._cost_limit = _RemoteCostLimit(self._post)
        self._work: set[asyncio.Task[None]] = set()
        self._executor: asyncio.Future[LocalExecutor] | None = None
        self._mask = Mask()
        self._allow_unconfined = False
        threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True).start()

    async def open(self, packed: bytes, allow_unconfined: bool, hidden: Iterable[Path]) -> None:
        """Begin to load the models, which may take minutes. `ready` tells the outcome."""
        self._allow_unconfined = allow_unconfined
        sandbox.hide(*hidden)
        self._executor = asyncio.get_running_loop().create_future()
        self._spawn(self._keep_executor(packed, self._executor))

    async def ready(self) -> list[ModelInfo] | None:
        assert self._executor is not None
        self._asked.set()
        await asyncio.wait([self._executor], timeout=POLL_S)
        return self._executor.result().models if self._executor.done() else None

    async def begin(self, number: int, packed: bytes) -> None:
        self._spawn(self._run(number, packed))

    async def grant(self, number: int, refusal: RunPaused | None) -> None:
        self._cost_limit.answer(number, refusal)

    async def collect(self) -> bytes:
        self._asked.set()
        await _wait(self._has_updates, POLL_S)
        updates, self._updates = self._updates, []
        return pickle.dumps(updates)

    async def close(self) -> None:
        self._closing.set()
        await self._closed.wait()

    async def _serve(self) -> None:
        self.loop.set_result(asyncio.get_running_loop())
        self._spawn(self._watch_lease())
        await self._closing.wait()
        for task in self._work:
            task.cancel()
        await asyncio.gather(*self._work, return_exceptions=True)
        self._on_close()
        self._closed.set()
        await asyncio.sleep(POLL_S)  # Calls that are under way get their answers.

    async def _watch_lease(self) -> None:
        while await _wait(self._asked, LEASE_S):
            pass
        self._closing.set()

    async def _keep_executor(self, packed: bytes, opened: asyncio.Future[LocalExecutor]) -> None:
        async with AsyncExitStack() as stack:
            try:
                plan = _unpack_plan(packed)
                self._mask.add(plan.secrets())
                cost_limit = self._cost_limit if plan.settings.max_run_cost_usd else None
                opened.set_result(
                    await stack.enter_async_context(open_local_executor(plan, cost_limit))
                )
            except Exception as error:
                opened.set_exception(_as_bench_error(error))
            await asyncio.Event().wait()

    async def _run(self, number: int, packed: bytes) -> None:
        assert self._executor is not None

        def send(entry: Entry) -> None:
            self._post(Logged(number, replace(entry, event=self._masked(entry.event))))

        executor, failure, log = self._executor.result(), None, (0, send)
        try:
            async for trial in executor.attempt(pickle.loads(packed), lambda: log):
                self._post(Scored(number, self._masked(trial), executor.models))
        except Exception as error:
            failure = _as_bench_error(error)
        self._post(Ended(number, failure))

    def _masked(self, record: T) -> T:
        """Mask this worker's keys in a record, since the client does not know them."""
        line = records.encode(record)
        hidden = self._mask(line)
        return record if hidden is line else records.adapter(type(record)).validate_json(hidden)

    def _post(self, update: Update) -> None:
        self._updates.append(update)
        self._has_updates.set()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        with sandbox.consent(self._allow_unconfined):  # The new task inherits it.
            self._work.add(task := asyncio.create_task(work))
        task.add_done_callback(self._work.discard)


class _RemoteCostLimit(RunCostLimit):
    """Forwards each reservation to the run's one cost limit, which the client holds."""

    def __init__(self, post: Callable[[Update], None]) -> None:
        self._post = post
        self._numbers = itertools.count()
        self._waiting: dict[int, tuple[float, asyncio.Future[RunPaused | None]]] = {}

    async def reserve(self, usd: float) -> None:
        number, answer = next(self._numbers), asyncio.get_running_loop().create_future()
        self._waiting[number] = usd, answer
        self._post(Reserve(number, usd))
        if refusal := await answer:
            raise refusal

    def answer(self, number: int, refusal: RunPaused | None) -> None:
        usd, answer = self._waiting.pop(number)
        if not answer.cancelled():
            answer.set_result(refusal)
        elif refusal is None:
            self.settle(usd, 0.0)

    def settle(self, reserved_usd: float, spent_usd: float) -> None:
        self._post(Settle(reserved_usd, spent_usd))


def _unpack_plan(packed: bytes) -> Plan:
    """Unpickle the plan, and give its endpoints this worker's keys."""
    plan: Plan = pickle.loads(packed)
    return plan.with_endpoints(Endpoint.with_keys)


def _as_bench_error(error: Exception) -> BenchError:
    if isinstance(error, BenchError):
        return error
    return SetupError(
        f"{describe_crash(error)}. A worker needs the packages that the task imports, and the "
        "files of own arms at the same paths."
    )


async def _wait(event: asyncio.Event, limit_s: float) -> bool:
    """Whether the event was set in time. It is cleared for the next wait."""
    try:
        async with asyncio.timeout(limit_s):
            await event.wait()
    except TimeoutError:
        return False
    event.clear()
    return True
