"""Pickling a plan with the user's own code inside, so that workers need no shared disk."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import cloudpickle

from agent_or_not.benchmarks.running.plan import Plan
from agent_or_not.core.errors import InputError
from agent_or_not.core.harness import describe_crash
from agent_or_not.models.endpoint import Endpoint


def pack_plan(plan: Plan, workers: int) -> bytes:
    """Pickle the plan without its cases, and with one worker's share of the rate limits."""
    bare = replace(
        plan,
        loaded=replace(plan.loaded, task=replace(plan.loaded.task, cases=()), cases=()),
        cases=[],
    )
    return pack(bare.with_endpoints(lambda endpoint: _share(endpoint, workers)))


def pack(value: object) -> bytes:
    try:
        packed: bytes = cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"The task cannot be sent to the workers ({describe_crash(error)}). Open connections, "
            "files and locks inside a tool or in `setup`, not at the top of a module."
        ) from error
    return packed


@contextmanager
def users_code_by_value(plan: Plan) -> Iterator[None]:
    """Within the block, pickle the user's modules by value, since a worker may lack their files."""
    files = [
        Path(plan.settings.task),
        *(arm.user_code.file for arm in plan.distinct_arms if arm.user_code.file),
    ]
    folders = {file.resolve().parent for file in files if file.suffix.lower() == ".py"}
    modules = [m for m in [*sys.modules.values()] if any(_is_from(m, each) for each in folders)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_from(module: ModuleType, folder: Path) -> bool:
    """Whether a module is in the folder itself, and not in a virtual environment inside it."""
    own_names = getattr(module, "__dict__", {})
    name, file = own_names.get("__name__", ""), own_names.get("__file__")
    if not file or sys.modules.get(name) is not module or name.startswith("agent_or_not"):
        return False
    path = Path(file)
    return path.parent == folder or path.is_relative_to(folder / name.partition(".")[0])


def _share(endpoint: Endpoint, workers: int) -> Endpoint:
    """Return the endpoint with its rate limits divided among the workers."""
    stated = endpoint.settings.model_dump(include={"requests_per_minute", "tokens_per_minute"})
    for name, limit in stated.items():
        if limit is not None and limit < workers:
            raise InputError(
                f"The {name} of {endpoint.name} is {limit}, which {workers} workers cannot share. "
                "Use fewer workers."
            )
    shares = {name: limit and limit // workers for name, limit in stated.items()}
    return replace(endpoint, settings=endpoint.settings.model_copy(update=shares))
