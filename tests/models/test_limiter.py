"""The limiter, on a simulated clock, and once through the real command line."""

import asyncio
import random
import selectors
from itertools import pairwise
from types import SimpleNamespace

import pytest

from agent_or_not.core.errors import RunPaused
from agent_or_not.core.usage import Usage
from agent_or_not.models import limiter as limiter_module
from agent_or_not.models.limiter import Limiter
from agent_or_not.models.rate_limit_headers import rate_limits_in, retry_after_s
from tests.support.throttled import Throttle, run_against


class _Jumping(selectors.SelectSelector):
    """Moves the clock on, where a real selector would wait."""

    now = 1000.0

    def select(self, timeout=None):
        self.now += timeout + 1e-9
        return []


@pytest.fixture
def simulate(monkeypatch):
    def run(limiter, take, *, requests=200, workers=8, latency_s=0.2, start=1000.0):
        """Returns the simulated seconds until all requests had passed."""
        clock, todo, rng = _Jumping(), iter(range(requests)), random.Random(0)
        clock.now, loop = start, asyncio.SelectorEventLoop(clock)
        loop.time = lambda: clock.now
        monkeypatch.setattr(limiter_module, "time", SimpleNamespace(monotonic=loop.time))

        async def attempt():
            await limiter.admit(1000)
            ticket = limiter.start_request()
            allowed, headers = take(clock.now)
            await asyncio.sleep(latency_s * rng.uniform(0.5, 1.5) if allowed else 0.003)
            limiter.end_request()
            if allowed:
                limiter.served(ticket, Usage(400, 100), rate_limits_in(headers))
            else:
                limiter.refused(ticket, retry_after_s(headers, ""))
            return allowed

        async def work():
            for _ in todo:
                while not await attempt():
                    pass

        async def everyone():
            await asyncio.gather(*(work() for _ in range(workers)))

        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(everyone())
        return clock.now - start

    return run


def test_requests_start_far_enough_apart_for_their_replies_not_to_queue(simulate):
    starts = []

    def take(now):
        starts.append(now)
        return True, {}

    simulate(Limiter(None, None), take, requests=600, workers=64)
    assert min(later - earlier for earlier, later in pairwise(starts)) > 0.003
    assert starts[-1] - starts[0] < 600 * 0.005


@pytest.mark.parametrize("window", ["fixed", "sliding", "bucket"])
@pytest.mark.parametrize("hints", ["none", "retry-after", "full"])
@pytest.mark.parametrize("period_s", [1, 2, 5, 60])
def test_an_unstated_limit_is_learned_from_few_refusals(simulate, window, hints, period_s):
    for workers, start in ((8, 1020.0), (8, 1020 + 0.7 * period_s), (64, 1020 + 0.3 * period_s)):
        throttle = Throttle(30, period_s, window, hints)
        took_s = simulate(Limiter(None, None), throttle.take, workers=workers, start=start)
        assert throttle.refused / (200 + throttle.refused) < 0.05
        assert took_s < 2.2 * 200 / 30 * period_s


@pytest.mark.parametrize("limits", [(30, None), (None, 15_000)])
def test_a_stated_limit_is_never_broken(simulate, limits):
    throttle = Throttle(30, 60, "sliding", "none")
    took_s = simulate(Limiter(*limits), throttle.take)
    assert throttle.refused == 0
    assert took_s < 7 * 61


def test_a_request_larger_than_the_stated_allowance_still_goes(simulate):
    assert simulate(Limiter(None, 600), lambda now: (True, {}), requests=2) < 62


def test_headers_about_tokens_prevent_refusals(simulate):
    throttle = Throttle(30, 60, "fixed", "full")

    def take(now):
        allowed, headers = throttle.take(now)
        return allowed, {
            "x-ratelimit-remaining-tokens": str(
                500 * int(headers["x-ratelimit-remaining-requests"])
            ),
            "x-ratelimit-reset-tokens": headers["x-ratelimit-reset-requests"],
        }

    simulate(Limiter(None, None), take)
    assert throttle.refused == 0


def test_without_a_limit_nothing_is_slowed(simulate):
    assert simulate(Limiter(None, None), lambda now: (True, {})) < 1.1 * 200 / 8 * 0.2


def test_instant_replies_do_not_keep_the_requests_spaced_out(simulate):
    took_s = simulate(Limiter(None, None), lambda now: (True, {}), requests=2000, latency_s=0.002)
    assert took_s < 2


@pytest.mark.parametrize(("refused", "most_s"), [({2}, 20), (set(range(0, 999, 5)), 150)])
def test_refusals_that_do_not_depend_on_pace_do_not_strangle_the_run(simulate, refused, most_s):
    numbers = iter(range(999))
    assert simulate(Limiter(None, None), lambda now: (next(numbers) not in refused, {})) < most_s


@pytest.mark.parametrize("share", [1, 0.8])
@pytest.mark.parametrize("headers", [{}, {"retry-after": "1"}, {"retry-after": "5"}])
@pytest.mark.parametrize(("calm_s", "storm_s"), [(0.005, 20), (0.3, 60), (1, 5), (1, 120)])
def test_speed_returns_when_a_storm_is_over(simulate, share, headers, calm_s, storm_s):
    rng = random.Random(1)

    def take(now):
        refused = calm_s < now - 1000 < calm_s + storm_s and rng.random() < share
        return not refused, headers if refused else {}

    # With no hint, the pause that the storm's end falls into can last 30 s.
    assert simulate(Limiter(None, None), take) < calm_s + storm_s + (25 if headers else 55)


@pytest.mark.parametrize(
    ("limits", "hints", "cause"),
    [
        ((None, None), "retry-after", "refused requests"),
        ((None, None), "full", "allowance is used up"),
        ((30, None), "none", "requests_per_minute"),
    ],
)
def test_a_long_wait_is_explained_now_and_then(simulate, caplog, limits, hints, cause):
    simulate(Limiter(*limits, "groq"), Throttle(30, 60, "fixed", hints).take, requests=31, start=0)
    assert 1 <= len(caplog.messages) <= 4
    assert all("rate limit of groq" in said and cause in said for said in caplog.messages)


def test_a_limit_that_never_lifts_pauses_the_run(simulate):
    with pytest.raises(RunPaused, match="five minutes"):
        simulate(Limiter(None, None), lambda now: (False, {}), workers=1)


def test_a_throttled_run_loses_no_trial(tmp_path):
    throttle = Throttle(30, 0.5, "sliding", "retry-after")
    arm = run_against(throttle, tmp_path, trials=70, latency_s=0, concurrency=8)
    assert (arm["trials"], arm["unscored"], arm["accuracy"]) == (70, 0, 1)
    assert (len(throttle.passed), arm["input_tokens"]) == (70, 70 * 50)
