import os

import pytest


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """An empty current folder and none of the user's keys. Call it to write `bench.toml`."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_PROXY", "_ENDPOINT")):
            monkeypatch.delenv(name)
    return lambda text: (tmp_path / "bench.toml").write_text(text, encoding="utf-8")
