"""Seconds per case on the embedded model, before and after its tuning.

Untuned, the same server is called as any other would be: llama.cpp picks the cache slot, and the
schema goes as `response_format`, whose grammar allows indentation.
From the repository's root: python -m perf.embedded
"""

import argparse
import asyncio
import contextlib
import os
import tempfile
from pathlib import Path

from tabulate import tabulate

from agent_or_not import compare_async
from agent_or_not.models.local import DEFAULT_MODEL
from agent_or_not.models.local.server import serve

AS_ANY_SERVER = """
[providers.untuned]
base_url = "{server.base_url}"
key_env = "UNTUNED_KEY"
tools = "prompted"
context_window = {server.context_window}
max_output_tokens = 512
"""


async def measure(options):
    cases = {"split": "dev", "limit": options.limit, "concurrency": 1}
    async with serve(f"{DEFAULT_MODEL}:Q8_0") as server:
        os.environ["UNTUNED_KEY"] = server.key
        Path("bench.toml").write_text(AS_ANY_SERVER.format(server=server))
        yield "untuned, Q8_0", await compare_async(options.task, model="untuned:local", **cases)
    for name, ending in (("tuned, Q8_0", ":Q8_0"), ("tuned, Q4_0", ":Q4_0")):
        model = f"local:{DEFAULT_MODEL}{ending}"
        yield name, await compare_async(options.task, model=model, **cases)


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--task", default="contracts")
    parser.add_argument("--limit", type=int, default=4)
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        async for setting, report in measure(options):
            for name, arm in report.arms.items():
                seconds = sum(trial.latency_s for trial in report.trials if trial.arm == name)
                tokens = arm.input_tokens, arm.cached_tokens, arm.output_tokens
                rows.append([setting, name, seconds / arm.cases, arm.model_calls, *tokens])
    headers = ["", "Arm", "Seconds per case", "Calls", "Input tokens", "Cached", "Output tokens"]
    print(tabulate(rows, headers, "github", floatfmt=".1f", intfmt=","))


if __name__ == "__main__":
    asyncio.run(main())
