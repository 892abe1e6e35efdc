import json
import re
from collections import Counter
from decimal import Decimal
from itertools import product

import pytest

from agent_or_not.core.tokens import estimate_text
from agent_or_not.tasks.reconcile.task import task
from tests.support.playing import ARMS, solve, spoiled, tagged
from tests.support.trails import check_tiers, follow, original_cases, readme_row, workflow_on

TASK = task()
every_case = pytest.mark.parametrize("case", TASK.cases, ids=lambda case: case.id)
CLOSED = [case for case in TASK.cases if "tier-open" not in case.tags]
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
    if news := (yield from follow(note)):
        yield from by_the_check(news, customer)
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
    difference = round(Decimal(received) - Decimal(amount) * Decimal(rate or 1) + paid(number), 2)
    findings = {
        "duplicate": difference == Decimal(received),
        "bank_fee": "deducted" in advice,
        "exchange_rate": rate and f"at {rate}" not in advice,
        "partial": difference < 0,
        "timing": re.search(rf"(\S+)-\d\d payment {payment}", ledger)[1] != arrived[:7],
        "none": True,
    }
    yield from settle(number, next(kind for kind, found in findings.items() if found), difference)


def by_the_check(news, payer):
    """After a trail, there are too few turns left to read all the books."""
    customer = [*re.findall(r"[a-z] ([A-Z]\w+ [A-Z]\w+)", news), payer][0]
    invoices = INVOICE.findall((yield "list_invoices", {"customer": customer}))
    (number,) = (each[0] for each in invoices if {*each[1:3]} & {*re.findall(r"\w+", news)})
    checked = yield "check_match", {"invoice": number}
    difference, kind = re.search(r"difference (\S+), discrepancy (\w+)", checked).groups()
    yield from settle(number, kind, difference)


def settle(number, kind, difference):
    found, status = {"invoice": number, "difference": str(difference)}, "not_needed"
    if kind in ("bank_fee", "exchange_rate"):
        reply = yield "post_adjustment", {**found, "kind": kind}
        status = "refused" if "denied" in reply else "posted"
    yield {**found, "reason": "", "discrepancy": kind, "status": status}


@every_case
async def test_the_reference_solves_it_within_the_budget(case):
    played = await solve(TASK, case, "agent", reference(case.input))
    assert (played.score, played.outcome.stop, played.outcome.forced_by) == (1, "answered", None)


@pytest.mark.parametrize("case", CLOSED, ids=lambda case: case.id)
async def test_the_single_call_sees_the_evidence_and_code_does_the_sums(case):
    played = await solve(TASK, case, "pipeline", [answer(case, difference="1", status="failed")])
    assert (played.score, played.outcome.stop) == (1, "answered")
    assert all(quote in played.seen[0] for quote in case.evidence)
    assert estimate_text(played.seen[0]) < 600


def test_the_cases_repeat_and_dev_has_every_kind():
    assert task().cases == TASK.cases
    dev = [case for case in TASK.cases if "dev" in case.tags]
    assert original_cases(TASK) == "775883ba6a84cb93"
    check_tiers(TASK)
    for field in ("discrepancy", "status"):
        assert {c.expected[field] for c in dev} == {c.expected[field] for c in TASK.cases}


@pytest.mark.parametrize("tier", ["tier-easy", "tier-fixed", "tier-open"])
async def test_the_readme_says_which_steps_reach_the_evidence(tier):
    def fill(case, _):
        assert not re.search(r'(?i)"(inv|po|order)\b', case.input), "code can find this invoice"
        return case.expected["invoice"]

    cases, gathered, worked_out, handed_over = [c for c in TASK.cases if tier in c.tags], 0, 0, 0
    for case in cases:
        played = await solve(TASK, case, "pipeline", [answer(case)])
        gathered += all(quote in played.seen[0] for quote in case.evidence)
        escalated, text = await workflow_on("reconcile", case, fill)
        handed_over += escalated
        found = "invoice:\n{invoice}\n\ndiscrepancy:\n{discrepancy}".format(**case.expected)
        worked_out += text.endswith(found) and not escalated
    counts = [len(cases), gathered, worked_out, handed_over, len(cases)]
    assert readme_row("reconcile", tier) == counts


@pytest.mark.parametrize("spelling", ["{0}", "inv {1}", "{1}", "order {2}", "PO {2}", "{0} order"])
async def test_the_agent_may_ask_for_the_check_that_fixed_code_makes(spelling):
    case = tagged(TASK, "exchange_rate")
    number, order, *_ = INVOICE.match(case.evidence[0]).groups()
    check = "check_match", {"invoice": spelling.format(number, number[4:], order)}
    played = await solve(TASK, case, "agent", [check, posting(case), answer(case)])
    assert (played.score, played.outcome.stop) == (1, "answered")
    assert played.results[0].text in (await solve(TASK, case, "pipeline", [answer(case)])).seen[0]


async def test_one_customers_invoices_are_not_summed_with_anothers_ledger():
    case = tagged(TASK, "other_account")
    theirs = "list_invoices", {"customer": case.data["others"][0]["customer"]}
    played = await solve(TASK, case, "agent", [theirs, reading(case)[1], *[answer(case)] * 3])
    assert "No invoice has been checked" in played.outcome.detail


@pytest.mark.parametrize("exists", [True, False])
async def test_a_complaint_names_only_invoices_that_can_be_checked(exists):
    case = tagged(TASK, "exchange_rate")
    number = case.expected["invoice"] if exists else "P70"
    moves = [reading(case)[0], *[answer(case, invoice=number)] * 3]
    advice = (await solve(TASK, case, "agent", moves)).outcome.detail
    assert case.expected["invoice"] in advice
    assert (f"Call check_match for {number}" in advice) == exists


async def test_a_complaint_does_not_ask_for_a_call_that_was_made():
    case = tagged(TASK, "duplicate")
    unread = await solve(TASK, case, "agent", [answer(case)] * 3)
    assert "Call list_invoices, then check_match" in unread.outcome.detail
    listed = await solve(TASK, case, "agent", [reading(case)[0], *[answer(case)] * 3])
    assert f"Call check_match for {case.expected['invoice']}" in listed.outcome.detail


async def test_the_best_constant_scores_under_half_even_with_the_right_invoice():
    kinds = {case.expected["discrepancy"] for case in TASK.cases}
    totals = Counter()
    for kind, case in product(kinds, TASK.cases[:28]):
        totals[kind] += (
            await solve(TASK, case, "pipeline", [answer(case, discrepancy=kind)])
        ).score
    assert 0 < max(totals.values()) < 28 / 4


def test_the_order_of_invoices_gives_nothing_away():
    places = Counter(list(c.data["invoices"]).index(c.expected["invoice"]) for c in CLOSED)
    assert max(places.values()) < len(CLOSED) / 2


@pytest.mark.parametrize("case", CLOSED[::3], ids=lambda case: case.id)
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


@pytest.mark.parametrize(
    "tool", ["list_invoices", "list_ledger_entries", "get_bank_advice", "check_match"]
)
@pytest.mark.parametrize("fault", ["failed", "empty", "garbled", "huge"])
async def test_gather_carries_on_under_faults_and_no_wrong_sum_is_posted(tool, fault):
    case = tagged(TASK, "refused")
    played = await solve(spoiled(TASK, tool, fault), case, "pipeline", [answer(case)])
    assert estimate_text(played.seen[0]) <= 4096
    assert (f"Could not fetch {tool}" in played.seen[0]) == (fault in ("failed", "empty"))
    asked = [r.arguments["difference"] for r in played.results if r.tool == "post_adjustment"]
    readable = tool != "list_invoices" or fault == "huge"
    assert asked == [case.expected["difference"]] * readable


def test_the_schema_suits_constrained_decoders():
    assert "(?" not in json.dumps(TASK.problem("").answer_schema)
