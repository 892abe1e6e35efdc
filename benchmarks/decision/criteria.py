"""What the user asks of an arm. The verdict is a function of the trials and of these."""

import math
from dataclasses import dataclass, replace

from agent_or_not.core.errors import InputError


@dataclass(frozen=True, slots=True, kw_only=True)
class Criteria:
    margin: float = 0.05
    """The smallest gain in accuracy that is worth a more complex arm."""
    min_accuracy: float | None = None
    max_p95_s: float | None = None
    max_cost_per_case_usd: float | None = None
    volume: int | None = None
    """Cases a month."""
    error_cost_usd: float | None = None
    """What one wholly wrong answer costs."""

    def __post_init__(self) -> None:
        if not _is_number(self.margin) or not 0 <= self.margin < 1:
            raise _refusal("--margin", self.margin, "from 0 to below 1, such as 0.05 for 5 points")
        floor = self.min_accuracy
        if floor is not None and not (_is_number(floor) and 0 <= floor <= 1):
            raise _refusal("--min-accuracy", floor, "from 0 to 1, such as 0.9 for 90%")
        for option, value in (("--max-p95", self.max_p95_s), ("--volume", self.volume)):
            if value is not None and not (_is_number(value) and value > 0):
                raise _refusal(option, value, "above 0")
        for option, value in (
            ("--max-cost-per-case", self.max_cost_per_case_usd),
            ("--error-cost", self.error_cost_usd),
        ):
            if value is not None and not (_is_number(value) and value >= 0):
                raise _refusal(option, value, "of dollars, 0 or more")

    def updated(self, **changes: float | None) -> "Criteria":
        """A copy with the changes that are not None, as options that were given."""
        given = {name: value for name, value in changes.items() if value is not None}
        return replace(self, **given)  # type: ignore[arg-type]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _refusal(option: str, value: object, wanted: str) -> InputError:
    return InputError(f"{option} is {value!r}. Give a number {wanted}.")
