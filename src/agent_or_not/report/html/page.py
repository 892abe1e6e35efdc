"""The page of a run: a comparison or a stress matrix. Other features extend it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_or_not.benchmarks.settings.arm_names import short_model
from agent_or_not.benchmarks.store.reading import StoredRun
from agent_or_not.benchmarks.verdict.evidence import gather
from agent_or_not.core.messages import Json
from agent_or_not.core.text import count, printable
from agent_or_not.report import arm_tables, matrix_table, overview, prose
from agent_or_not.report.arm_figures import has_partial_credit
from agent_or_not.report.grid import model_grid
from agent_or_not.report.html import charts, method, next_steps, strip_charts
from agent_or_not.report.html.cases import FILTERS, CaseRow, case_rows
from agent_or_not.report.html.document import Heading, document, heading_of
from agent_or_not.report.html.failures import failure_rows
from agent_or_not.report.html.pairs import pair_table
from agent_or_not.report.html.svg import ArmStyle, arm_styles
from agent_or_not.report.html.traces import Traces, read_traces
from agent_or_not.report.matrix import Matrix
from agent_or_not.report.model import Report
from agent_or_not.report.redaction import Redaction
from agent_or_not.report.summary import summarise
from agent_or_not.report.table import UNKNOWN
from agent_or_not.report.terms import terms_in

MAX_CASES = 20_000
MAX_SLICES = 60
MIN_TAG_ROW_CASES = 5
"""The accuracy of a tag with fewer cases is noise, so it gets no row."""


@dataclass(frozen=True)
class Extension:
    """What another feature puts on the page of a run."""

    template: str
    """The name of a template that extends `report.html.j2` and overrides its blocks."""
    steps: Sequence[next_steps.Step]
    styles: Sequence[str] = ()
    values: Mapping[str, object] = field(default_factory=dict)


def render_html(
    report: Report,
    *,
    redact: bool = False,
    matrix: Matrix | None = None,
    extend: Callable[[StoredRun, Redaction | None], Extension] | None = None,
) -> str:
    """Return the page. With a matrix, `report` is that of its run without faults.

    `extend` is given the run as the page may show it, and the redaction that applies, if any.
    """
    run = StoredRun.open(Path(report.run))
    faulty = {cell.fault: Path(cell.run) for cell in matrix.cells} if matrix else {}
    runs = {"no fault" if matrix else "": run}
    runs |= {fault: StoredRun.open(path) for fault, path in faulty.items()}
    heading, unredacted = heading_of(run), report
    if redaction := Redaction(run) if redact else None:
        # From here on, only the traces are read from the folder.
        report = redaction.report(report)
        run = redaction.run(report)
        matrix = matrix and redaction.matrix(matrix)
        heading = Heading(report.task, "", redaction.pseudonym("data", heading.stamp)[-8:])
    cases, evidence = gather(report.trials, list(report.arms))
    rows = case_rows(report.trials, cases, evidence)
    listed = rows[:MAX_CASES]
    pairs = zip(report.trials, unredacted.trials, strict=True)
    stored_id = {shown.case: own.case for shown, own in pairs}
    traces = read_traces(runs, unredacted, [stored_id[row.case] for row in listed], redaction)
    command, looks = report.command, arm_styles(report.arms)
    summary, models = summarise(report), [short_model(m.name) for m in run.manifest.models]
    if extend:
        page = extend(run, redaction)
    elif matrix:
        page = Extension("report", next_steps.after_matrix(matrix, run.manifest))
    else:
        step = summary.next_step
        page = Extension("report", [next_steps.Step(step.sentence, step.command)])
    return document(
        page.template,
        heading,
        styles=("figures", *page.styles, "tables", "cases"),
        scripts=("trace", "cases"),
        report=report,
        matrix=matrix,
        steps=page.steps,
        redact=redact,
        looks=looks,
        difference=strip_charts.difference(report),
        grid=model_grid(report),
        has_verdict=not extend,
        summary=summary,
        pairs=pair_table(report, looks),
        min_tag_cases=MIN_TAG_ROW_CASES,
        models=count(len(models), "model") if len(models) > 1 else "".join(models),
        arm_to_use=report.incumbent.use if report.incumbent else report.verdict.choice,
        has_partial_credit=any(map(has_partial_credit, report.arms.values())),
        figures=arm_tables.all_figures(report, by=[], with_failures=False),
        spending=charts.cost_and_accuracy(report, evidence),
        latency=strip_charts.latency(report, evidence),
        turns=charts.input_tokens(report, traces.turns),
        accuracy_by={
            "field": arm_tables.accuracy_by(report, "field", "Field", MAX_SLICES),
            "tag": arm_tables.accuracy_by(report, "tag", "Tag", MAX_SLICES, MIN_TAG_ROW_CASES),
        },
        rows=rows,
        listed=listed,
        traces=traces,
        data=_data(looks, listed, traces),
        manifest=run.manifest,
        command=method.stress_command(command, matrix) if command and matrix else command,
        page_command=method.page_command(report, (matrix or report).run, redact=redact),
        unknown=UNKNOWN,
        prose=prose,
        overview=overview,
        arm_tables=arm_tables,
        matrix_table=matrix_table,
        method=method,
        terms_in=terms_in,
        filters=FILTERS,
        failures=failure_rows(report),
        allowed=(),
        **page.values,
    )


def _data(looks: Mapping[str, ArmStyle], rows: Sequence[CaseRow], traces: Traces) -> Json:
    """Return the JSON that the page's scripts read."""
    return {
        "arms": [
            {"name": printable(name), "label": printable(look.label), "look": look.classes}
            for name, look in looks.items()
        ],
        "cases": [
            {
                "id": printable(row.case),
                "tags": list(map(printable, row.tags)),
                "kinds": row.kinds,
                "gap": row.gap,
                "results": [
                    each and (each.state, each.text, each.score, each.kinds) for each in row.results
                ],
                **traces.by_case.get(row.case, {}),
            }
            for row in rows
        ],
    }
