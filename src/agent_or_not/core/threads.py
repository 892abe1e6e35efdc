"""Calling users' functions, sync or async, without stalling the other trials."""

import asyncio
import contextlib
import inspect
import queue
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE_S = 30.0
_jobs: queue.SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]]] = queue.SimpleQueue()
_idle: deque[None] = deque()
"""One item for each thread that has no job. A deque counts safely, and faster than a semaphore."""


async def invoke(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Await an async function, or run a plain one in a thread.

    The threads are daemons and have no cap, unlike asyncio's own: a tool that hangs can neither
    use up the pool nor keep the process from ending.
    """
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    future = asyncio.get_running_loop().create_future()
    if not _claim_idle_thread():
        threading.Thread(target=_work, daemon=True).start()
    _jobs.put((partial(function, *args, **kwargs), future))
    result = await future
    return await result if inspect.isawaitable(result) else result


def _claim_idle_thread() -> bool:
    try:
        _idle.pop()
    except IndexError:
        return False
    return True


def _work() -> None:
    while True:
        try:
            _carry_out(*_jobs.get(timeout=_IDLE_S))
        except queue.Empty:
            if _claim_idle_thread():
                return


def _carry_out(job: Callable[[], Any], future: asyncio.Future[Any]) -> None:
    try:
        finish = partial(future.set_result, None if future.cancelled() else job())
    except (SystemExit, StopIteration) as error:  # Neither may cross into the event loop.
        finish = partial(future.set_exception, RuntimeError(f"{type(error).__name__}: {error}"))
    except BaseException as error:
        finish = partial(future.set_exception, error)
    _idle.append(None)
    with contextlib.suppress(RuntimeError):  # The loop has closed.
        future.get_loop().call_soon_threadsafe(lambda: future.cancelled() or finish())


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run to the end from plain code, also where a loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_beside(coroutine)
    return asyncio.run(coroutine)


def _run_beside(coroutine: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Task[Any] | None] = Future()

    async def main() -> T:
        started.set_result(asyncio.current_task())
        return await coroutine

    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(asyncio.run, main())
        try:
            return ended.result()
        except KeyboardInterrupt:
            if task := started.result():
                with contextlib.suppress(RuntimeError):
                    task.get_loop().call_soon_threadsafe(task.cancel)
            raise
