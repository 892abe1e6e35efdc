"""The errors that a user can cause or mend. Each message names the cause and the fix."""


class BenchError(Exception):
    """The root of the tree. The command line prints the message, with no traceback."""

    exit_code = 2


class InputError(BenchError):
    """An option, a file or a setting is wrong."""


class SetupError(BenchError):
    """The model or a server cannot be used as it is set up: a bad key, name or address."""


class RunPaused(BenchError):
    """The run cannot go on now, for a reason that passes. What has finished is stored."""

    exit_code = 3


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(
        f'{what} needs an extra. In your clone of agent-or-not, run: pip install ".[{extra}]"'
    )
