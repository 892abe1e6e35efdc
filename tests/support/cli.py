"""The real command line, in a process of its own."""

import json
import os
import subprocess
import sys

BENCH = [sys.executable, "-m", "agent_or_not"]


def environment(**extra):
    """Without the keys of whoever runs the tests."""
    return {k: v for k, v in os.environ.items() if not k.endswith("_API_KEY")} | extra


def bench(*words, cwd, code=0, env=None, stdin=""):
    done = subprocess.run(
        [*BENCH, *map(str, words)],
        cwd=cwd,
        env=environment(**env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr + done.stdout
    return done


def bench_json(*words, cwd, **options):
    return json.loads(bench(*words, "--json", cwd=cwd, **options).stdout)
