"""Tests that need a system program."""

import os
import shutil

import pytest


def needs(program):
    """Skip where the program is absent, but not under .ci/run, which installs it."""
    absent = not shutil.which(program) and not os.environ.get("REQUIRE_PROGRAMS")
    return pytest.mark.skipif(absent, reason=f"{program} is not installed")
