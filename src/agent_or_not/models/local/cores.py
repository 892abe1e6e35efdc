"""The processor that the embedded model runs on, and how many threads it gets there."""

import math
import os
import platform
import re
from pathlib import Path

import psutil

from agent_or_not.core.errors import InputError

_MAX_THREADS = 512  # ggml's limit


def processor() -> str:
    """With its family and model, since a virtual machine's name for it says little."""
    try:
        listed = Path("/proc/cpuinfo").read_text("utf-8", "replace")
        facts = dict(re.findall(r"^(model name|cpu family|model)\s*: (.+)", listed, re.M))
        return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
    except (OSError, KeyError):  # not Linux, or not x86
        return platform.processor() or platform.machine()


def thread_count() -> int:
    """More threads than cores slow llama.cpp badly."""
    chosen = os.environ.get("AGENT_OR_NOT_THREADS", "").strip()
    if not chosen:
        return _usable_cores()
    if not (chosen.isdecimal() and 1 <= int(chosen) <= _MAX_THREADS):
        raise InputError(
            f"AGENT_OR_NOT_THREADS must be a whole number from 1 to {_MAX_THREADS}, not {chosen!r}."
        )
    return int(chosen)


def _usable_cores() -> int:
    # Hyper-threads add little on a large machine, but on the smallest the second one still pays.
    physical = psutil.cpu_count(logical=False)
    limits = [physical and max(physical, 2), os.cpu_count(), _container_quota()]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    return min(filter(None, limits), default=1)


def _container_quota() -> int | None:
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return math.ceil(int(quota) / int(period))
    except (OSError, ValueError):  # no cgroup, or the quota is "max"
        return None
