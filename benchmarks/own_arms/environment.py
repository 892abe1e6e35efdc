"""An own arm's environment variables: the user's own, with the proxy in the providers' place."""

import os
from collections.abc import Sequence

from agent_or_not.core.config import read_config
from agent_or_not.models.access import BASE_URL_KEY_ENV
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.models.providers import PRESETS

_OTHER_KEYS = ("ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", "GOOGLE_API_KEY", BASE_URL_KEY_ENV)
_MIN_SECRET_CHARS = 12
"""A shorter one is a local server's placeholder, such as `ollama`, and may be part of PATH."""


def without_provider_keys(endpoints: Sequence[Endpoint]) -> dict[str, str]:
    """An agent keeps what its own tools need, such as a database's address."""
    tables = (*PRESETS.values(), *read_config().providers.values())
    names = {*_OTHER_KEYS, *(str(table.get("key_env")).upper() for table in tables)}
    secrets = [s for each in endpoints if each.access for s in each.access.secrets]
    return {
        name: value
        for name, value in os.environ.items()
        if name.upper() not in names
        and not any(len(secret) >= _MIN_SECRET_CHARS and secret in value for secret in secrets)
    }


def pointing_at(origin: str, key: str) -> dict[str, str]:
    """The variables that the SDKs read, and the other spellings of LangChain and LiteLLM."""
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    direct = direct if direct == "*" else ",".join(filter(None, (direct, "127.0.0.1")))
    return {
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{origin}/v1"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"), origin),
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), key),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), direct),
        "PYTHONIOENCODING": "utf-8",
    }
