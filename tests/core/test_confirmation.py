"""Which of a user's messages let a tool that needs permission run."""

import re

import pytest

from agent_or_not.core.dialogue import CONFIRMATION


@pytest.mark.parametrize(
    "message", ["Yes, please.", "ok", "Sure, no problem", "Yes, I don't need it", "Yes, now."]
)
def test_a_yes_confirms(message):
    assert re.search(CONFIRMATION, message)


@pytest.mark.parametrize(
    "message",
    ["OK, wait, don't cancel", "Okay, never mind.", "Yes, but not that one", "Please do not", "No"],
)
def test_a_yes_that_is_taken_back_does_not(message):
    assert not re.search(CONFIRMATION, message)
