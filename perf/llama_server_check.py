"""Run both arms over all three wire formats, streamed and not, on llama.cpp's own server.

Our token totals must equal the server's: its /metrics count the tokens that it read afresh and
those that it wrote, and its log gives the size of each whole context. From the repository's root:

    python -m perf.llama_server_check MODEL.gguf [--server PATH] [--native]
"""

import argparse
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

import httpx

from tests.support.cli import bench_json

TASK = "instructions: Name the colour.\nfields:\n  colour: [red, blue, green]\ncases: cases.csv\n"
CASES = "input,colour\nThe car is red.,red\nThe sky is blue.,blue\n"
CONFIG = '[providers."llama.cpp"]\nmax_output_tokens = 64\n'
NATIVE, PROMPTED = 'structured_output = "tool"\n', 'tools = "prompted"\n'
TOTALS = ("input_tokens", "cached_tokens", "output_tokens")


@contextmanager
def llama_server(args, log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [args.server, "-m", args.weights, "--host", "127.0.0.1", "--port", str(port)]
    command += ["-t", "1", "-c", "8192", "-np", "1", "--temp", "0", "--metrics", "--jinja"]
    if args.native:
        command += ["--chat-template-file", Path(__file__).with_name("tool_template.jinja")]
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            while not server_totals(url, log):
                if server.poll() is not None:
                    sys.exit(log.read_text(errors="replace")[-2000:])
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def server_totals(url, log):
    """In the order of `TOTALS`, or None while the server is starting."""
    with suppress(httpx.HTTPError):
        text = httpx.get(f"{url}/metrics", trust_env=False, timeout=60).raise_for_status().text
        metrics = dict(re.findall(r"^llamacpp:(\w+) (\S+)", text, re.MULTILINE))
        output = int(metrics["tokens_predicted_total"])
        # A context holds the prompt and all of the output but its last token.
        sizes = re.findall(rb"stop processing: n_tokens = (\d+)", log.read_bytes())
        prompts = sum(int(size) + 1 for size in sizes) - output
        return prompts, prompts - int(metrics["prompt_tokens_total"]), output
    return None


def compare(url, log, stream):
    before = server_totals(url, log)
    flags = ["--model", "llama.cpp:test", "--base-url", f"{url}/v1", "--max-turns", 3]
    report = bench_json("run", "task.yaml", *flags, *["--stream"] * stream, cwd=log.parent)
    arms = report["arms"]
    ours = [sum(arm[key] or 0 for arm in arms.values()) for key in TOTALS]
    theirs = [now - then for now, then in zip(server_totals(url, log), before, strict=True)]
    sound = all(arm["usage_complete"] and not arm["unscored"] for arm in arms.values())
    endings = {name: (arm["model_calls"], arm["failures"]) for name, arm in arms.items()}
    return sound and ours == theirs, f"ours {ours}, server's {theirs}; calls, failures: {endings}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights")
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--native", action="store_true", help="native tools, not prompted ones")
    args, all_equal = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "task.yaml").write_text(TASK)
        (folder / "cases.csv").write_text(CASES)
        with llama_server(args, log := folder / "server.log") as url:
            for wire, stream in product(("chat", "responses", "messages"), (False, True)):
                tools = NATIVE if args.native else PROMPTED
                (folder / "bench.toml").write_text(f'{CONFIG}{tools}wire = "{wire}"')
                equal, figures = compare(url, log, stream)
                all_equal &= equal
                verdict = "equal" if equal else "DIFFERENT"
                print(f"{wire}{', streamed' * stream}: {verdict}: {figures}", flush=True)
    return not all_equal


if __name__ == "__main__":
    sys.exit(main())
