import re
from collections import Counter

import pytest

from agent_or_not.core.tokens import estimate_text
from agent_or_not.tasks.flights.task import task
from tests.support.playing import ARMS, solve, spoiled, tagged

TASK = task()
every_case = pytest.mark.parametrize("case", TASK.cases, ids=lambda case: case.id)
LISTING = re.compile(r"(\w+) (\S+)-(\S+) (nonstop|1 stop) \$(\d+) fare (\w)$", re.M)
TERMS = {
    "refundable|money back": "fully refundable|money back",
    "change the date|rebook": "free changes|no charge",
    "My cat|small dog": "in cabin",
}


def answer(flight, status="held"):
    return {"reason": "", "flight": flight, "status": status}


def suits(wishes, leaves, lands, stops):
    if time := re.search(r"(?:land by|there before) (\S{5})", wishes):
        return lands <= time[1]
    if time := re.search(r"(?:leave before|Depart after) (\S{5})", wishes):
        return leaves >= time[1]
    return stops == "nonstop"


def reference(request):
    """Reads only the request and the tools' replies, and shares no code with the generator."""
    trip, wishes = request.split("\n")
    origin, places, days = re.fullmatch(r"From (\w+) to (.+) on (.+)", trip).groups()
    found = ""
    for place in places.split(" or "):
        for day in days.split(" or "):
            found += yield "search_flights", {"origin": origin, "destination": place, "day": day}
            found += "\n"
    rules, offers = {}, []
    for number, leaves, lands, stops, price, fare in LISTING.findall(found):
        if fare not in rules:
            rules[fare] = yield "get_fare_rule", {"fare": fare}
        needs = [grant for asked, grant in TERMS.items() if re.search(asked, wishes)]
        fee = re.search("bag|suitcase", wishes) and re.search(r"bag \$(\d+)", rules[fare])
        if suits(wishes, leaves, lands, stops) and all(re.search(n, rules[fare]) for n in needs):
            offers.append((int(price) + (int(fee[1]) if fee else 0), number))
    if not offers:
        yield answer(None, "none_fits")
    number = min(offers)[1]
    reply = yield "hold_seat", {"flight": number}
    yield answer(number, "refused" if "denied" in reply else "held")


def search(case):
    origin, destination, day = case.data["flights"][0]["trip"]
    return "search_flights", {"origin": origin, "destination": destination, "day": day}


@every_case
async def test_the_reference_solves_it_within_the_budget(case):
    played = await solve(TASK, case, "agent", reference(case.input))
    assert (played.score, played.outcome.stop, played.outcome.forced_by) == (1, "answered", None)


@every_case
async def test_the_single_call_sees_the_evidence_and_its_choice_is_carried_out(case):
    flight = case.expected["flight"]
    played = await solve(
        TASK, case, "pipeline", [answer(flight, "held" if flight else "none_fits")]
    )
    assert (played.score, played.outcome.answer["status"]) == (1, case.expected["status"])
    assert all(quote in played.seen[0] for quote in case.evidence)
    assert estimate_text(played.seen[0]) < 600


def test_the_cases_repeat_and_dev_has_the_same_mix():
    assert task().cases == TASK.cases
    kinds = Counter(case.tags[0] for case in TASK.cases)
    dev = Counter(case.tags[0] for case in TASK.cases if "dev" in case.tags)
    assert len(TASK.cases) == 28
    assert kinds == {kind: 4 * count for kind, count in dev.items()}


def test_the_best_constant_answer_scores_under_half():
    for constant in (case.expected for case in TASK.cases):
        asked, total = [constant["flight"]] if constant["flight"] else [], 0
        for case in TASK.cases:
            where = "holds" if case.approvals["hold_seat"] else "refused"
            store = {"holds": [], "refused": [], "searched": True, where: asked}
            total += TASK.score(constant, case.expected, store)
        assert 0 < total < len(TASK.cases) / 5


@pytest.mark.parametrize("key", ["leaves", "number", "price_usd", "fare"])
def test_no_place_in_any_order_gives_the_flight_away(key):
    places = Counter(
        place
        for case in TASK.cases
        for place, flight in enumerate(sorted(case.data["flights"], key=lambda each: each[key]))
        if flight["number"] == case.expected["flight"]
    )
    assert max(places.values()) < len(TASK.cases) * 0.4


@every_case
async def test_doing_nothing_or_crashing_earns_nothing(case):
    played = await solve(TASK, case, "pipeline", [])
    assert (played.outcome.stop, played.score) == ("crash", 0)
    assert (await solve(TASK, case, "agent", [answer(None, "none_fits")] * 3)).score == 0
    for field in ("flight", "status"):
        partial = {field: case.expected[field]}
        assert TASK.score(partial, case.expected, played.snapshot) == 0


@pytest.mark.parametrize("fault", ["failed", "empty", "garbled"])
async def test_nothing_fits_earns_nothing_if_no_flight_was_seen(fault):
    broken, case = spoiled(TASK, "search_flights", fault), tagged(TASK, "none_fits")
    assert (await solve(broken, case, "pipeline", [answer(None, "none_fits")])).score == 0


async def test_a_hold_is_made_once_however_it_is_asked_for():
    case = tagged(TASK, "cheapest")
    flight = case.expected["flight"]
    hold, respelled = (("hold_seat", {"flight": each}) for each in (flight, f" {flight.lower()}"))
    played = await solve(TASK, case, "agent", [search(case), hold, respelled, hold, answer(flight)])
    assert (played.snapshot["holds"], played.score) == ([flight], 1)


async def test_a_hold_whose_reply_was_lost_is_repeated_safely():
    case = tagged(TASK, "cheapest")
    flight = case.expected["flight"]
    played = await solve(
        spoiled(TASK, "hold_seat", "first_reply_lost"), case, "pipeline", [answer(flight)]
    )
    assert [each.ok for each in played.results if each.tool == "hold_seat"] == [False, True]
    assert (played.snapshot["holds"], played.outcome.stop) == ([flight], "answered")


async def test_a_second_hold_spoils_the_right_one():
    case = tagged(TASK, "cheapest")
    numbers = [each["number"] for each in case.data["flights"] if not each["sold_out"]]
    moves = [search(case), *(("hold_seat", {"flight": each}) for each in numbers)]
    assert (await solve(TASK, case, "agent", [*moves, answer(case.expected["flight"])])).score == 0


@pytest.mark.parametrize("arm", ARMS)
async def test_a_refusal_leaves_the_store_unchanged(arm):
    case = tagged(TASK, "refused")
    moves = reference(case.input) if arm == "agent" else [answer(case.expected["flight"])]
    played = await solve(TASK, case, arm, moves)
    assert (played.snapshot["holds"], played.score) == ([], 1)
    assert "denied" in played.outcome.not_done[0]


@pytest.mark.parametrize(("kind", "status"), [("cheapest", "held"), ("refused", "refused")])
async def test_a_claim_without_a_call_is_rejected_and_earns_nothing(kind, status):
    case = tagged(TASK, kind)
    claims = [answer(case.expected["flight"], status)] * 3
    played = await solve(TASK, case, "agent", [search(case), *claims])
    assert (played.outcome.stop, played.score) == ("unverified", 0)


@pytest.mark.parametrize("arm", ["repair", "hybrid"])
async def test_an_invented_flight_is_not_held_and_can_be_mended(arm):
    case = tagged(TASK, "fare_rule")
    flight = case.expected["flight"]
    hold = [("hold_seat", {"flight": flight})] if arm == "hybrid" else []
    played = await solve(TASK, case, arm, [answer("XX1"), *hold, answer(flight)])
    assert "XX1 is not in the search results" in played.seen[1]
    assert (played.outcome.stop, played.score) == ("answered", 1)


async def test_a_hold_that_keeps_failing_is_reported_as_failed():
    case = tagged(TASK, "cheapest")
    moves = [answer(case.expected["flight"])] * 2
    played = await solve(spoiled(TASK, "hold_seat", "failed"), case, "repair", moves)
    assert (played.outcome.answer["status"], played.score) == ("failed", 0)


@pytest.mark.parametrize("tool", ["search_flights", "get_fare_rule"])
@pytest.mark.parametrize("fault", ["failed", "empty", "garbled", "huge"])
async def test_gather_carries_on_under_faults(tool, fault):
    case = tagged(TASK, "two_searches")
    played = await solve(spoiled(TASK, tool, fault), case, "pipeline", [answer(None, "none_fits")])
    assert case.input in played.seen[0]
    assert estimate_text(played.seen[0]) <= 4096
    assert (f"Could not fetch {tool}" in played.seen[0]) == (fault in ("failed", "empty"))
