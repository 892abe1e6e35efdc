"""How a run names its arms: by their kind, and with several models as `kind@model`."""

from collections import Counter
from collections.abc import Collection

_NOUNS = {
    "pipeline": "pipeline",
    "repair": "repair arm",
    "workflow": "workflow",
    "hybrid": "hybrid",
    "agent": "agent",
    "recorded": "traced agent",
}


def arm_name(kind: str, model: str = "") -> str:
    """Return an arm's name in a run: `agent`, or with a model `agent@model`."""
    return f"{kind}@{model}" if model else kind


def kind_of(arm: str) -> str:
    """Return the name without its model: `agent` for `agent@model`."""
    return arm.partition("@")[0]


def model_of(arm: str) -> str:
    """Return the model in an arm's name, which is empty in a run of one model."""
    return arm.partition("@")[2]


def short_model(model: str) -> str:
    """Return a model's name without its provider and path."""
    return model.split(":", 1)[-1].rpartition("/")[2] or model


def short_names(arms: Collection[str]) -> dict[str, str]:
    """Return each arm's name without its model's provider and path, unless two would be alike."""
    models = {m: short_model(m) for m in map(model_of, arms)}
    uses = Counter(models.values())
    return {
        arm: arm_name(kind_of(arm), short)
        if (short := models[model_of(arm)]) and uses[short] == 1
        else arm
        for arm in arms
    }


def the(arm: str) -> str:
    """Return an arm as a sentence names it: "the agent". A name that is no noun stays as it is."""
    return f"the {_NOUNS[arm]}" if arm in _NOUNS else arm


def subject(arm: str) -> str:
    """Return an arm as the start of a sentence names it: "The agent"."""
    return f"The {_NOUNS[arm]}" if arm in _NOUNS else arm
