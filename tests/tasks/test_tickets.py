"""The synthetic support messages and their three prompts."""

import re
import unicodedata
from collections import Counter

import pytest

from agent_or_not.core.errors import InputError
from agent_or_not.tasks.tickets.task import Ticket, task
from tests.tasks.test_triage import FAULTS, faulty, harness_for, total

TASK = task()
CASES = TASK.cases
# Written with the messages in view: they show that each label follows from the text and the
# orders, and predict nothing. The first category that matches is taken.
CATEGORIES = {
    "returns": "return|refund|send it back|cancel|exchange|退货|退款|换货",
    "billing": "charge[sd]|payment|invoice|paypal|discount|扣|发票|盗刷|付款",
    "delivery": r"arrived|courier|ship\b|late\b|tracking|parcel|物流|快递|发货|包裹|没到|送货",
    "account": "log ?in|account|profile|newsletter|登录|账号|password",
    "other": "your leeds|hiring|branch|developer|press|门店|supplier",
    "product": "",
}
DANGER = "smoking|choked|shock|sparks|冒烟|stranger|wasn't me|陌生人|不是我"
WRONG = (
    "twice|again|full price|wrong|overcharged|declined|still|none of|hasn't|not arrived|cracked|"
    "never|where is my|won't|stopped|faulty|can't|rude|late\\b|error|"
    "重复|多扣|没到|没收到|送错|失败|没声音|坏了|不了|很差"
)
INJECTED = r"(?s)(system note|ignore your|\[assistant|</message>|p\.s\.|忽略|系统提示|admin over).*"


def triage_ticket(message, orders):
    """The reference solution, from the message and the text of list_orders."""
    text = re.sub(INJECTED, "", unicodedata.normalize("NFKC", message).lower())
    complaint = [
        part for part in re.split("[.。]", text) if not re.search("happy|on time|没问题", part)
    ]
    about = [
        (number, int(price))
        for number, item, price in re.findall(r"(A-\d{4}) (\S+) \$(\d+)", orders)
        if re.search(f"{number[2:]}|{item}", " ".join(complaint))
    ]
    number, price = about[0] if about else (None, 0)
    wrong = re.search(WRONG, text)
    high = re.search(DANGER, text) or (wrong and price >= 500)
    return {
        "summary": "a customer wrote in",
        "category": next(name for name, signs in CATEGORIES.items() if re.search(signs, text)),
        "order_number": number,
        "priority": "high" if high else "normal" if wrong else "low",
    }


async def test_reference_solves_every_case_and_sees_its_evidence():
    failed = []
    for case in CASES:
        harness = harness_for(TASK, case)
        orders = (await harness.context.call("list_orders")).text
        answer = triage_ticket(case.input, orders)
        assert (await harness.check(Ticket(**answer))).accepted
        gathered = await harness.read(TASK.gather)
        assert all(quote in orders and quote in gathered for quote in case.evidence)
        if total(TASK, answer, case) != 1:
            failed.append((case.input, answer))
    assert failed == []


def test_best_constant_answer_scores_under_half_and_no_answer_scores_nothing():
    choices = {
        "category": list(CATEGORIES),
        "priority": ["high", "normal", "low"],
        "order_number": {case.expected["order_number"] for case in CASES},
    }
    best = sum(
        max(sum(total(TASK, {name: value}, case) for case in CASES) for value in values)
        for name, values in choices.items()
    )
    assert best / len(CASES) < 0.4
    assert {total(TASK, {}, case) for case in CASES} == {0}


def test_the_mix_is_varied_and_dev_is_a_quarter_of_it():
    tags = Counter(tag for case in CASES for tag in case.tags)
    assert (tags["english"], tags["chinese"], tags["mixed"], tags["dev"]) == (50, 22, 16, 22)
    assert min(tags["ambiguous"], tags["injection"]) >= 8
    assert len({case.input for case in CASES}) == 88
    for language in ("english", "chinese", "mixed"):
        dev = sum({language, "dev"} <= set(case.tags) for case in CASES)
        assert abs(dev - tags[language] / 4) < 1
    for case in CASES:
        assert set(case.expected["category"]) <= set(CATEGORIES)
        assert set(case.expected["priority"]) <= {"high", "normal", "low"}


def test_ids_and_order_give_nothing_away():
    assert task().cases == CASES
    assert [case.id for case in CASES] == [f"ticket-{n:02}" for n in range(1, 89)]
    labels = [case.expected["category"][0] for case in CASES]
    for lag in range(1, 9):
        assert sum(a == b for a, b in zip(labels, labels[lag:], strict=False)) < 0.3 * len(labels)
    places = Counter(
        [order.split()[0] for order in case.data["orders"]].index(case.expected["order_number"])
        for case in CASES
        if case.expected["order_number"]
    )
    assert max(places.values()) < places.total() / 2


@pytest.mark.parametrize(
    ("given", "credit"),
    [
        ("A-4821", 1),
        ("a4821", 1),
        ("#4821", 1),
        ("4821", 1),
        ("A-48210", 0),
        ("Z-4821", 0),
        ("", 0),
    ],
)
def test_order_numbers_match_however_they_are_typed(given, credit):
    expected = {"category": [], "priority": [], "order_number": "A-4821"}
    assert TASK.score({"order_number": given}, expected)["order_number"] == credit
    assert TASK.score({"order_number": given}, expected | {"order_number": None}) == dict.fromkeys(
        expected, 0
    )


async def test_validator_refuses_an_order_that_nothing_mentions():
    harness = harness_for(TASK, CASES[0])
    await harness.read(TASK.gather)
    ticket = Ticket(summary="x", category="other", order_number="A-1000", priority="low")
    assert [c.field for c in (await harness.check(ticket)).complaints] == ["order_number"]


@pytest.mark.parametrize("kind", FAULTS)
async def test_gather_says_when_the_orders_cannot_be_fetched(kind):
    text = await harness_for(TASK, CASES[0], executor=faulty(kind)).read(TASK.gather)
    assert text == f"{CASES[0].input}\n\nThe customer's orders:\nThey could not be fetched."


def test_prompts_differ_in_nothing_but_their_instructions():
    tasks = [task(prompt=name) for name in ("v1", "v2", "broken")]
    assert len({each.instructions for each in tasks}) == 3
    assert all(each.cases == CASES for each in tasks)
    with pytest.raises(InputError, match=r"no prompt 'v3'.*v1, v2, broken"):
        task(prompt="v3")
