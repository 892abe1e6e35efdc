"""Both arms, end to end, on the smallest real model."""

import json
import subprocess

import pytest

from tests.support.cli import BENCH, environment
from tests.support.shared import ROOT


def test_both_arms_answer_on_the_135m_model(tmp_path):
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    words = ["run", ROOT / "examples" / "orders.py", "--model", model, "--limit", "2"]
    done = subprocess.run(
        [*BENCH, *words, "--max-turns", "3", "--json"],
        cwd=tmp_path,
        env=environment(AGENT_OR_NOT_THREADS="1"),
        capture_output=True,
        text=True,
    )
    if done.returncode == 2 and "Hugging Face" in done.stderr:
        pytest.skip(f"the model cannot be fetched here: {done.stderr.splitlines()[-1]}")
    assert done.returncode == 0, done.stderr
    arms = json.loads(done.stdout)["arms"]
    assert arms["pipeline"]["model_calls"] == 2 <= arms["agent"]["model_calls"] <= 6
    for arm in arms.values():
        assert (arm["trials"], arm["unscored"], arm["usage_complete"]) == (2, 0, True)
        assert arm["input_tokens"] > arm["cached_tokens"] > 0
        assert not {"crash", "invalid_output", "bad_tool_call"} & set(arm["failures"])
