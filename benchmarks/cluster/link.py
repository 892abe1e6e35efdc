"""The client's line to one worker's station."""

import asyncio
import pickle
import uuid
from contextlib import suppress
from typing import Any

from distributed import Client

from agent_or_not.benchmarks.cluster import station
from agent_or_not.benchmarks.cluster.news import Ended, Logged, News, Reserve, Scored, Settle
from agent_or_not.core.budget import Purse
from agent_or_not.core.errors import BenchError, RunPaused
from agent_or_not.core.model import ModelInfo

_CLOSE_S = 5.0


class WorkerLost(Exception):
    pass


class Link:
    def __init__(self, client: Client, address: str, purse: Purse | None) -> None:
        self.address = address
        self.lost = False
        self._client = client
        self._purse = purse
        self._run = uuid.uuid4().hex
        self._inboxes: dict[int, asyncio.Queue[Logged | Scored | Ended | None]] = {}
        self._granted: list[float] = []

    async def open(self, plan: bytes) -> list[ModelInfo]:
        await self._call("open", plan)
        models: list[ModelInfo] | None = None
        while models is None:
            models = await self._call("ready")
        return models

    async def begin(self, number: int, batch: bytes) -> None:
        self._inboxes[number] = asyncio.Queue()
        await self._call("begin", number, batch)

    async def next_news(self, number: int) -> Logged | Scored | None:
        """None once the batch is done. Raises what ended it otherwise."""
        news = await self._inboxes[number].get()
        if isinstance(news, Logged | Scored):
            return news
        del self._inboxes[number]
        if news is None:
            raise WorkerLost
        if news.error:
            raise self._located(news.error)
        return None

    async def listen(self) -> None:
        """Pass the worker's news on, until it is lost."""
        try:
            async with asyncio.TaskGroup() as grants:
                while True:
                    for news in pickle.loads(await self._call("collect")):
                        self._take(news, grants)
        except* WorkerLost:
            pass
        finally:
            self.lost = True
            for inbox in self._inboxes.values():
                inbox.put_nowait(None)
            while self._purse and self._granted:
                usd = self._granted.pop()
                self._purse.settle(usd, usd)  # The call may have been sent, and will be billed.

    async def close(self) -> None:
        with suppress(WorkerLost, TimeoutError):
            await asyncio.wait_for(self._call("close"), _CLOSE_S)

    def _take(self, news: News, grants: asyncio.TaskGroup) -> None:
        if isinstance(news, Reserve):
            grants.create_task(self._grant(news))
        elif isinstance(news, Settle):
            assert self._purse is not None
            self._granted.remove(news.reserved_usd)
            self._purse.settle(news.reserved_usd, news.spent_usd)
        elif news.batch in self._inboxes:
            self._inboxes[news.batch].put_nowait(news)

    async def _grant(self, wish: Reserve) -> None:
        assert self._purse is not None
        refusal = None
        try:
            await self._purse.reserve(wish.usd)
            self._granted.append(wish.usd)
        except RunPaused as error:
            refusal = error
        await self._call("grant", wish.number, refusal)

    async def _call(self, method: str, *arguments: Any) -> Any:
        if self.lost:
            raise WorkerLost
        try:
            async with asyncio.timeout(station.LEASE_S):
                replies = await self._client.run(
                    station.call, self._run, method, *arguments, workers=[self.address]
                )
        except OSError as error:  # Timeouts and closed connections are of this kind.
            self.lost = True
            raise WorkerLost from error
        if isinstance(reply := replies[self.address], BenchError):
            raise self._located(reply)
        return reply

    def _located(self, error: BenchError) -> BenchError:
        error.add_note(f"This happened on the worker {self.address}.")
        return error
