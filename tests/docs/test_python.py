import re

import pytest

from tests.support.server import ChatServer, answer
from tests.support.shared import ROOT

BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.S)


def respond(body):
    if "city" in body["messages"][0]["content"]:
        return answer(body, {"city": "Oslo"})
    return answer(body, {"carrier": "DHL"})


@pytest.mark.parametrize(
    ("code", "printed"),
    list(zip(BLOCKS, ["", "pipeline undecided 0.25\n", "Oslo\n"], strict=True)),
    ids=["tool", "compare", "solve"],
)
def test_the_code_in_the_manual_runs(code, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with ChatServer(respond) as server:
        (tmp_path / "bench.toml").write_text(
            f'[defaults]\nmodel = "mine:test"\n[providers.mine]\nbase_url = "{server.url}"\n'
        )
        exec(code.replace("examples/", f"{ROOT.as_posix()}/examples/"), {"__name__": __name__})
    assert capsys.readouterr().out == printed


def test_the_example_task_is_under_30_lines():
    assert len((ROOT / "examples" / "orders.py").read_text("utf-8").splitlines()) < 30
