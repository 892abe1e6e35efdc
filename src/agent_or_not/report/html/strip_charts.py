"""The charts with a named strip for each arm: the paired differences, and latency."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from agent_or_not.benchmarks.statistics.intervals import Floats
from agent_or_not.benchmarks.verdict.evidence import ArmEvidence
from agent_or_not.core import formatting as units
from agent_or_not.core.text import one_line
from agent_or_not.report.html.charts import amount_axis, scale_note
from agent_or_not.report.html.svg import (
    INK,
    LINE,
    MUTED,
    PAPER,
    SOFT,
    WASH,
    ArmStyle,
    Chart,
    arm_styles,
    responsive_svg,
)
from agent_or_not.report.model import ArmReport, Comparison, Report

_MOST_DOTS = 150
_LINE_HEIGHT, _LETTER_WIDTH, _GAP = 15, 7.8, 8
_LONGEST_NAME = 90


def difference(report: Report) -> Chart | None:
    """Plot each paired difference against the margin.

    Without labels there is no measured difference, but the arms' agreement still bounds it.
    """
    pairs = [p for p in report.comparisons if p.difference is not None or p.agreement is not None]
    if not pairs:
        return None
    margin, looks = report.criteria.margin, arm_styles(report.arms)
    ends = [-margin, 2 * margin, *(e for p in pairs for e in (p.gain_at_least, p.gain_at_most))]
    room = 0.12 * (max(ends) - min(ends))
    low, high = min(ends) - room, max(ends) + room
    band = 64 if len(pairs) == 1 else 26

    def draw(axes: Axes, width: float) -> float:
        end = 0.0
        for pair in pairs:
            names = _fit(looks[pair.arm].label), f"against {_fit(looks[pair.baseline].label)}"
            top = _heading(axes, end, width, names, _gain(pair))
            end = top + band + _GAP
            axes.fill_between([low, margin], top, top + band, color=SOFT, lw=0)
            axes.fill_between([margin, high], top, top + band, color=WASH, lw=0)
            axes.vlines(0, top, top + band, color=MUTED, lw=0.8)
            axes.vlines(margin, top, top + band, color=INK, lw=1.2, linestyles="dashed")
            middle, look = top + band / 2, looks[pair.arm]
            bounds = pair.gain_at_least, pair.gain_at_most
            axes.plot(bounds, [middle] * 2, color=look.colour, lw=4)
            if pair.difference is not None:
                axes.plot(pair.difference, middle, **look.point(1.3))
        axes.set(xlim=(low, high), ylim=(end - _GAP, 0), yticks=[])
        flip = (margin - low) / (high - low) > 0.7
        axes.annotate(
            f"margin {100 * margin:g} ▲" if flip else f"▲ margin {100 * margin:g}",
            (margin, 0),
            xycoords=("data", "axes fraction"),
            xytext=(5 if flip else -5, -31),
            textcoords="offset points",
            ha="right" if flip else "left",
        )
        axes.xaxis.set_major_locator(MaxNLocator(int(width / 56), steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(lambda x, _: _points(x))
        axes.set_xlabel("Accuracy gained, in percentage points", labelpad=22)
        return end - _GAP

    title = "What the more complex arms gain"
    return Chart(
        title,
        responsive_svg(title, draw, bottom=60),
        "Each bar runs from the least to the most that the arm is likely to gain. We are 95% "
        "sure that the true gain is not below the bar, and 95% sure that it is not above it. The "
        "dashed line is the margin, the smallest gain that is worth a more complex arm.",
    )


def latency(report: Report, evidence: Sequence[ArmEvidence]) -> Chart | None:
    """Plot each arm's latencies with its P50 and P95, or return None if none was timed."""
    samples = {arm.name: arm.latency_s.by_trial for arm in evidence if arm.latency_s}
    if not samples:
        return None
    looks, every = arm_styles(report.arms), np.concatenate(list(samples.values()))
    dots = max(map(len, samples.values())) <= _MOST_DOTS
    band = 64 if len(samples) <= 2 else 30

    def draw(axes: Axes, width: float) -> float:
        amount_axis(axes, every, units.amount)
        spaced = np.geomspace if axes.get_xscale() == "log" else np.linspace
        edges, end = spaced(*axes.get_xlim(), 71), 0.0
        for name, seconds in samples.items():
            arm = report.arms[name]
            p50, p95 = arm.latency_p50_s or 0.0, arm.latency_p95_s or 0.0
            figures = f"median {arm.spell_latency(p50)} · P95 {arm.spell_latency(p95)}"
            top = _heading(axes, end, width, [_fit(looks[name].label)], figures)
            floor = top + band
            end = floor + 2 * _GAP
            if dots:
                _dots(axes, top, floor, seconds, looks[name])
            else:
                counts = np.histogram(seconds, edges)[0]
                tops = floor - band * counts / counts.max()
                axes.stairs(tops, edges, baseline=floor, fill=True, color=looks[name].colour)
            _quantiles(axes, top, floor, arm)
        axes.set(ylim=(end, 0), yticks=[])
        axes.set_xlabel(f"Seconds per case{scale_note(axes)}")
        return end

    unbounded = any(None in (arm.latency_p95_ci_s or ()) for arm in report.arms.values())
    return Chart(
        "Time per case",
        responsive_svg("Time per case", draw),
        ("Each mark is a trial." if dots else "The bars count trials.")
        + " The thin line is the median. The thick line is P95, the time within which 95% of the"
        + " trials finish, and its likely range is drawn under it."
        + " An arrow means that the trials are too few to say where that range ends." * unbounded,
    )


def _gain(pair: Comparison) -> str:
    bounds = units.span((pair.gain_at_least, pair.gain_at_most), _points)
    return bounds if pair.difference is None else f"{_points(pair.difference)} ({bounds})"


def _points(gain: float) -> str:
    """Return the number alone, since the axis names the unit."""
    return units.signed_points(round(float(gain), 9)).split()[0]


def _heading(axes: Axes, top: float, width: float, names: Sequence[str], figures: str) -> float:
    """Write a strip's name and figures from `top` down, and return where the strip can begin."""
    letters, across = int(width / _LETTER_WIDTH), axes.get_yaxis_transform()
    lines = [" ".join(names)]
    if len(lines[0]) > letters:
        lines = [line for name in names for line in textwrap.wrap(name, letters)]
    for line in lines:
        top += _LINE_HEIGHT
        axes.text(0, top, line, weight="bold", transform=across)
    if len(lines[-1]) + 0.85 * len(figures) > letters:
        top += _LINE_HEIGHT
    axes.text(1, top, figures, ha="right", transform=across)
    return top + 6


def _dots(axes: Axes, top: float, floor: float, seconds: Floats, look: ArmStyle) -> None:
    scatter = (np.arange(len(seconds)) * 0.618 + 0.5) % 1
    style = look.point(0.7)
    style.update(alpha=0.8, zorder=2)
    axes.plot(seconds, top + 5 + (floor - top - 10) * scatter, ls="none", clip_on=False, **style)


def _quantiles(axes: Axes, top: float, floor: float, arm: ArmReport) -> None:
    marks, below = [arm.latency_p50_s or 0.0, arm.latency_p95_s or 0.0], floor + 6
    axes.axhline(floor, color=LINE, lw=0.6, zorder=1)
    axes.vlines(marks, top, floor, color=PAPER, lw=[3, 4.5], zorder=1.5)
    axes.vlines(marks, top, [floor, below], color=INK, lw=[1, 2.5], zorder=3)
    (low, high), (left, right) = arm.latency_p95_ci_s or (None, None), axes.get_xlim()
    ends = (left if low is None else low, right if high is None else high)
    axes.plot(ends, [below] * 2, color=INK, lw=1)
    for end, marker in zip(
        ends, ("<" if low is None else "|", ">" if high is None else "|"), strict=True
    ):
        axes.plot(end, below, marker=marker, ms=5, color=INK, clip_on=False)


def _fit(name: str) -> str:
    """Shorten a name in the middle, since `arm@model` names differ at both ends."""
    line, half = one_line(name, 1000), _LONGEST_NAME // 2
    return line if len(line) <= _LONGEST_NAME else f"{line[:half]}…{line[-half:]}"
