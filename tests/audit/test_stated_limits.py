"""A limit in the agent's instructions closes an open range, and no other number does."""

import random
from dataclasses import replace
from functools import partial

import pytest

from agent_or_not.audit.learner.procedures import learn_procedure
from agent_or_not.audit.learner.replaying import Replayer
from tests.support.traced_agents import code, trace_of

READS = frozenset({"get_record"})


def insurer(rng, call, value, field="amount", limit=1200):
    claim = code(rng, "C")
    call("get_record", {field: value, "policy": code(rng, "P")}, claim=claim)
    call("approve_claim" if value <= limit else "refer_claim", "ok", claim=claim)
    call("send_voucher", "ok", claim=claim)
    return f"Settle {claim}"


def learned(prompts, field="amount", values=(*range(100, 1101, 100), *range(1300, 2301, 100))):
    traces = [
        replace(
            trace_of(partial(insurer, value=value, field=field), random.Random(n)),
            instructions=prompts[n % len(prompts)],
        )
        for n, value in enumerate(values)
    ]
    return learn_procedure(traces, READS, routed=True)


def ends(procedure, values, **agent):
    traces = (trace_of(partial(insurer, value=v, **agent), random.Random(0)) for v in values)
    return [Replayer(procedure.steps, READS).replay(trace).result for trace in traces]


@pytest.mark.parametrize(
    ("field", "prompt"),
    [
        ("amount", "Be brief. Approve claims of up to $1,150. Use at most 250 words."),
        ("amount", "Rules:\n- Refer anything over 1150.00 EUR\n- Be kind"),
        ("fee", "Approve a fee of up to **€1150**."),
        ("claimTotal", "A claim of more than 1150 dollars is referred to a person."),
        ("days_since_incident", "Approve only within 1150 days of the incident."),
        ("risk_score", "Refer a claim if its risk score is > 1150."),
    ],
)
def test_a_stated_limit_is_used_and_only_the_limit_itself_is_handed_over(field, prompt):
    procedure = learned([prompt], field)
    (found,) = procedure.open_ranges
    assert (found.low, found.stated, found.high) == (1100, 1150, 1300)
    results = ends(procedure, (1101, 1149, 1150, 1151, 1299), field=field, limit=1150)
    assert results == ["reproduced", "reproduced", "handed_over", "reproduced", "reproduced"]


@pytest.mark.parametrize(
    ("prompt", "limit"), [("Approve up to $1,100.", 1100), ("Approve under $1,300.", 1299)]
)
def test_the_traces_settle_the_side_of_a_limit_that_one_of_them_met(prompt, limit):
    assert set(ends(learned([prompt]), (1100, 1101, 1299, 1300), limit=limit)) == {"reproduced"}


@pytest.mark.parametrize(
    ("field", "prompts"),
    [
        ("amount", [None]),
        ("amount", ["Explain why you approve in at most 1250 words."]),
        ("amount", ["Approve with care. Shipping is free over $1,250."]),
        ("amount", ["A claim of over $1,250 needs a photograph."]),
        ("amount", ["To approve costs us $1,250."]),
        ("amount", ["Approve up to $1,250 a month for one customer."]),
        ("amount", ["Approve up to 1250 dollars per year."]),
        ("amount", ["Approve up to $1,250/month."]),
        ("amount", ["Approve up to $1,250 annually."]),
        ("amount", ["Approve up to $1,250 for gold members. For others, the most is $1,150."]),
        ("amount", ["You may add a voucher of up to $1,250."]),
        ("balance", ["Approve fees of up to $1,250 for accounts in good standing."]),
        ("amount", ["Approve up to $1,250k."]),
        ("amount", ["Approve up to €1.250."]),
        ("amount", ["Approve up to $1,250 for gold members, and up to $1,150 for others."]),
        ("amount", ["Approve up to $1,250.", "Approve up to $1,150."]),
        ("amount", ["Approve up to $1,250.", None]),
        ("amount", ["Approve up to $5,000."]),
        ("amount_paid_before", ["Approve up to $1,250."]),
        ("weight", ["Approve up to $1,250."]),
        ("days_since_incident", ["What you approve is paid within 1250 days."]),
        ("days_since_incident", ["Approve within 1250 hours of the day of the incident."]),
    ],
)
def test_a_number_that_only_happens_to_fit_leaves_the_range_open(field, prompts):
    procedure = learned(prompts, field)
    assert [each.stated for each in procedure.open_ranges] == [None]
    assert set(ends(procedure, (1101, 1210, 1299), field=field)) == {"handed_over"}
