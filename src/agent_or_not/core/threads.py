"""Calling users' functions, sync or async, without stalling the other trials."""

import asyncio
import contextlib
import inspect
import queue
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE_S = 30.0
_jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
_idle = threading.Semaphore(0)


async def invoke(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Await an async function, or run a plain one in a thread.

    The threads are daemons and have no cap, unlike asyncio's own: a tool that hangs can neither
    use up the pool nor keep the process from ending.
    """
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    future: Future[Any] = Future()
    _jobs.put((partial(function, *args, **kwargs), future))
    if not _idle.acquire(blocking=False):
        threading.Thread(target=_work, daemon=True).start()
    result = await asyncio.wrap_future(future)
    return await result if inspect.isawaitable(result) else result


def _work() -> None:
    while True:
        try:
            job, future = _jobs.get(timeout=_IDLE_S)
        except queue.Empty:
            if _idle.acquire(blocking=False):
                return
            continue
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except (SystemExit, StopIteration) as error:  # Neither may cross into the event loop.
                future.set_exception(RuntimeError(f"{type(error).__name__}: {error}"))
            except BaseException as error:
                future.set_exception(error)
        del job, future
        _idle.release()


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
