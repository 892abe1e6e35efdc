"""200 trials against a server that allows 30 requests a period, compared with no limit.

The goal: no trial lost, under 5% of requests refused, and P95 within 10% of the unlimited run's.
From the repository's root: python -m perf.rate_limit
"""

import argparse
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from tabulate import tabulate

from tests.support.throttled import Throttle, run_against

TRIALS, LIMIT, LATENCY_S = 200, 30, 0.2
WINDOWS, HINTS = ("fixed", "sliding", "bucket"), ("full", "retry-after", "none")


def measure(throttle, concurrency):
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        arm = run_against(
            throttle, Path(folder), trials=TRIALS, latency_s=LATENCY_S, concurrency=concurrency
        )
    lost = TRIALS - arm["trials"] + arm["unscored"]
    refused = throttle.refused / (throttle.refused + len(throttle.passed))
    return lost, refused, arm["latency_p95_s"], time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--period", type=float, default=2.0, help="in seconds")
    parser.add_argument("--concurrency", type=int, default=8)
    parser.add_argument("--window", choices=WINDOWS, nargs="+", default=WINDOWS)
    args = parser.parse_args()
    free = measure(Throttle(10**6, args.period, "fixed", "none"), args.concurrency)
    rows = [("no limit", "", *free, "")]
    for window, hints in product(args.window, HINTS):
        figures = measure(Throttle(LIMIT, args.period, window, hints), args.concurrency)
        lost, refused, p95_s, _ = figures
        met = lost == 0 and refused < 0.05 and abs(p95_s / free[2] - 1) <= 0.1
        rows.append((window, hints, *figures, "met" if met else "MISSED"))
        print(*rows[-1], file=sys.stderr)
    headers = ("window", "hints", "lost", "refused", "P95 s", "run s", "goal")
    print(tabulate(rows, headers, floatfmt=("", "", "", ".1%", ".3f", ".0f", "")))
    return any(row[-1] == "MISSED" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
