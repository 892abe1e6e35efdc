"""A Chat Completions server that allows so many requests a period, and a run against it."""

import json
import math
import threading
import time

from tests.support.cli import bench_json
from tests.support.server import ChatServer, answer

TASK = "instructions: Name the colour.\nfields:\n  colour: text\ncases: cases.csv\n"


class Throttle:
    """`window` is fixed (to the clock), sliding or bucket; `hints` none, retry-after or full."""

    def __init__(self, limit, period_s, window, hints):
        self.limit, self.period_s, self.window, self.hints = limit, period_s, window, hints
        self.passed, self.refused = [], 0
        self._level, self._filled_at = float(limit), 0.0
        self._lock = threading.Lock()

    def take(self, now):
        """Whether a request may pass, and the headers of its reply."""
        with self._lock:
            room, wait_s = self._room(now)
            if allowed := room >= 1:
                self.passed.append(now)
                self._level -= 1
                room, wait_s = self._room(now)
            self.refused += not allowed
        headers = {}
        if self.hints != "none" and not allowed:
            headers["retry-after"] = str(math.ceil(wait_s))
        if self.hints == "full":
            whole_s = (self.limit - room) * self.period_s / self.limit
            reset_s = whole_s if self.window == "bucket" else wait_s
            headers["x-ratelimit-limit-requests"] = str(self.limit)
            headers["x-ratelimit-remaining-requests"] = str(int(room))
            headers["x-ratelimit-reset-requests"] = f"{reset_s:.3f}s"
        return allowed, headers

    def _room(self, now):
        rate = self.limit / self.period_s
        if self.window == "bucket":
            self._level = min(self.limit, self._level + (now - self._filled_at) * rate)
            self._filled_at = now
            return self._level, max(0.0, 1 - self._level) / rate
        start = now - (now % self.period_s if self.window == "fixed" else self.period_s)
        recent = [moment for moment in self.passed if moment >= start]
        oldest = start if self.window == "fixed" else min(recent, default=now)
        return self.limit - len(recent), oldest + self.period_s - now


def run_against(throttle, folder, *, trials, latency_s, concurrency):
    """The pipeline arm's figures, from the real command line."""
    (folder / "task.yaml").write_text(TASK)
    rows = "".join(f"Item {number} is red.,red\n" for number in range(trials))
    (folder / "cases.csv").write_text(f"input,colour\n{rows}")

    def respond(body):
        allowed, headers = throttle.take(time.monotonic())
        reply = {"error": {"message": "Too many requests."}}
        if allowed:
            time.sleep(latency_s)
            choice = {"message": answer(body, {"colour": "red"}), "finish_reason": "stop"}
            reply = {"choices": [choice], "usage": {"prompt_tokens": 50, "completion_tokens": 5}}
        return lambda handler: _send(handler, 200 if allowed else 429, headers, reply)

    with ChatServer(respond) as server:
        flags = ("--mode", "pipeline", "--all-cases", "--concurrency", concurrency)
        return bench_json("run", "task.yaml", *flags, *server.flags, cwd=folder)["arms"]["pipeline"]


def _send(handler, status, headers, reply):
    data = json.dumps(reply).encode()
    handler.send_response(status)
    for name, value in {**headers, "content-length": len(data)}.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(data)
