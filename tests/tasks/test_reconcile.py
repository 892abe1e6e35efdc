import json
import re
from collections import Counter
from decimal import Decimal
from itertools import product

import pytest

from agent_or_not.core.tokens import estimate_text
from agent_or_not.tasks.reconcile.task import task
from tests.support.playing import ARMS, solve, spoiled, tagged

TASK = task()
every_case = pytest.mark.parametrize("case", TASK.cases, ids=lambda case: case.id)
PAYMENT = re.compile(r'Payment (\w+) from (.+) reached the bank on (\S+): USD (\S+), .*"(.*)"')
INVOICE = re.compile(r"(INV-\d+) order (\d+), (\w+), \w+ (\S+)(?: booked at (\S+))?")


def answer(case, **changes):
    return {"reason": "", **case.expected, **changes}


def reading(case):
    customer = {"customer": case.data["customer"]}
    return [("list_invoices", customer), ("list_ledger_entries", customer)]


def posting(case, **changes):
    due = case.expected
    arguments = {"invoice": due["invoice"], "kind": due["discrepancy"]}
    return "post_adjustment", {**arguments, "difference": due["difference"], **changes}


def reference(text):
    """Reads only the payment and the tools' replies, and shares no code with the task."""
    payment, customer, arrived, received, note = PAYMENT.match(text).groups()
    invoices = INVOICE.findall((yield "list_invoices", {"customer": customer}))
    ledger = yield "list_ledger_entries", {"customer": customer}
    advice = yield "get_bank_advice", {"payment": payment}
    sent = Decimal(advice.split()[2].rstrip(",."))

    def paid(number):
        return sum(map(Decimal, re.findall(rf"to {number} USD (\S+)", ledger)))

    words = set(re.findall(r"\w+", note.lower()))
    named = [each for each in invoices if words & {each[0][4:], each[1], each[2]}]
    alike = [e for e in invoices if sent in (Decimal(e[3]), Decimal(e[3]) - paid(e[0]))]
    ((number, _, _, amount, rate),) = named or alike
    sum_ = f"{received} - ({amount} * {rate or 1} - {paid(number)})"
    difference = Decimal((yield "calculate", {"expression": sum_}))
    findings = {
        "duplicate": difference == Decimal(received),
        "bank_fee": "deducted" in advice,
        "exchange_rate": rate and f"at {rate}" not in advice,
        "partial": difference < 0,
        "timing": re.search(rf"(\S+)-\d\d payment {payment}", ledger)[1] != arrived[:7],
        "none": True,
    }
    kind, status = next(kind for kind, found in findings.items() if found), "not_needed"
    found = {"invoice": number, "difference": str(difference)}
    if kind in ("bank_fee", "exchange_rate"):
        reply = yield "post_adjustment", {**found, "kind": kind}
        status = "refused" if "denied" in reply else "posted"
    yield {**found, "reason": "", "discrepancy": kind, "status": status}


@every_case
async def test_the_reference_solves_it_within_the_budget(case):
    played = await solve(TASK, case, "agent", reference(case.input))
    assert (played.score, played.outcome.stop, played.outcome.forced_by) == (1, "answered", None)


@every_case
async def test_the_single_call_sees_the_evidence_and_code_does_the_sums(case):
    played = await solve(TASK, case, "pipeline", [answer(case, difference="1", status="failed")])
    assert (played.score, played.outcome.stop) == (1, "answered")
    assert all(quote in played.seen[0] for quote in case.evidence)
    assert estimate_text(played.seen[0]) < 600


def test_the_cases_repeat_and_dev_has_every_kind():
    assert task().cases == TASK.cases
    dev = [case for case in TASK.cases if "dev" in case.tags]
    assert (len(TASK.cases), len(dev)) == (28, 7)
    for field in ("discrepancy", "status"):
        assert {c.expected[field] for c in dev} == {c.expected[field] for c in TASK.cases}


async def test_the_best_constant_scores_under_half_even_with_the_right_invoice():
    kinds = {case.expected["discrepancy"] for case in TASK.cases}
    totals = Counter()
    for kind, case in product(kinds, TASK.cases):
        totals[kind] += (
            await solve(TASK, case, "pipeline", [answer(case, discrepancy=kind)])
        ).score
    assert 0 < max(totals.values()) < len(TASK.cases) / 4


def test_the_order_of_invoices_gives_nothing_away():
    places = Counter(list(c.data["invoices"]).index(c.expected["invoice"]) for c in TASK.cases)
    assert max(places.values()) < len(TASK.cases) / 2


@every_case
async def test_a_crash_or_a_missing_field_earns_nothing(case):
    assert (await solve(TASK, case, "pipeline", [])).score == 0
    right = await solve(TASK, case, "pipeline", [answer(case)])
    for field in case.expected:
        partial = {key: value for key, value in case.expected.items() if key != field}
        assert TASK.score(partial, case.expected, right.snapshot) == 0


async def test_an_adjustment_is_posted_once_however_the_amount_is_spelled():
    case = tagged(TASK, "bank_fee")
    again = posting(case, difference=float(case.expected["difference"]))
    played = await solve(TASK, case, "agent", [*reading(case), posting(case), again, answer(case)])
    assert (len(played.snapshot["adjustments"]), played.score) == (1, 1)


@pytest.mark.parametrize("kind", ["bank_fee", "refused"])
async def test_right_words_do_not_make_up_for_a_wrong_posting(kind):
    case = tagged(TASK, kind)
    moves = [*reading(case), posting(case, difference="-0.01"), answer(case)]
    assert (await solve(TASK, case, "agent", moves)).score == 0


async def test_a_fraction_of_a_cent_is_not_posted():
    case = tagged(TASK, "bank_fee")
    played = await solve(TASK, case, "agent", [posting(case, difference="-0.001")])
    assert played.results[0].error.code == "bad_arguments"
    assert played.snapshot["adjustments"] == []


@pytest.mark.parametrize("arm", ARMS)
async def test_a_refusal_leaves_the_ledger_unchanged(arm):
    case = tagged(TASK, "refused")
    moves = reference(case.input) if arm == "agent" else [answer(case, status="posted")]
    played = await solve(TASK, case, arm, moves)
    assert (played.snapshot["adjustments"], played.score) == ([], 1)


@pytest.mark.parametrize("kind", ["bank_fee", "refused"])
async def test_a_claim_without_a_call_is_rejected_and_earns_nothing(kind):
    case = tagged(TASK, kind)
    played = await solve(TASK, case, "agent", [*reading(case), *[answer(case)] * 3])
    assert (played.outcome.stop, played.score) == ("unverified", 0)


@pytest.mark.parametrize("arm", ["repair", "hybrid"])
async def test_what_the_books_contradict_is_not_posted_and_can_be_mended(arm):
    case = tagged(TASK, "duplicate")
    played = await solve(TASK, case, arm, [answer(case, discrepancy="bank_fee"), answer(case)])
    assert "does not fit bank_fee" in played.seen[1]
    assert (played.outcome.stop, played.score) == ("answered", 1)


@pytest.mark.parametrize("tool", ["list_invoices", "list_ledger_entries", "get_bank_advice"])
@pytest.mark.parametrize("fault", ["failed", "empty", "garbled", "huge"])
async def test_gather_carries_on_under_faults_and_no_wrong_sum_is_posted(tool, fault):
    case = tagged(TASK, "refused")
    played = await solve(spoiled(TASK, tool, fault), case, "pipeline", [answer(case)])
    assert estimate_text(played.seen[0]) <= 4096
    assert (f"Could not fetch {tool}" in played.seen[0]) == (fault in ("failed", "empty"))
    asked = [r.arguments["difference"] for r in played.results if r.tool == "post_adjustment"]
    readable = tool == "get_bank_advice" or fault == "huge"
    assert asked == [case.expected["difference"]] * readable


def test_the_schema_suits_constrained_decoders():
    assert "(?" not in json.dumps(TASK.problem("").answer_schema)
