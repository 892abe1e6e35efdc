"""What a reader sees of an audit in real Chromium."""

import pytest

from agent_or_not import audit
from tests.support import traced_agents
from tests.support.exports import write_lines
from tests.support.pages import chromium, command, opened
from tests.support.programs import needs
from tests.support.traced_agents import as_chat, code, traces_of

pytestmark = needs("chromium")

LONG_TOOL = "get_the_reservation_and_all_of_its_passengers_and_their_"


def mostly_fixed(rng, call):
    order, kind = code(rng, "ORD-"), rng.choice(["plain"] * 9 + ["odd"])
    call("get_order", {"id": order, "kind": kind}, order_id=order)
    if kind == "odd" or rng.random() < 0.1:
        call(LONG_TOOL + rng.choice(["bags", "seats"]), "found", note=code(rng, "N-"))
    return f"Where is my order {order}?"


@pytest.fixture(scope="module")
def audits(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("audits"), {}
    for agent, number in ((mostly_fixed, 120), (traced_agents.erratic, 24)):
        traces = write_lines(folder / "t.jsonl", map(as_chat, traces_of(agent, number)))
        found = audit(traces, out=folder / agent.__name__)
        command("report", found.run, "-o", page := folder / f"{agent.__name__}.html")
        made[agent.__name__] = found, page
    return made


@pytest.fixture(scope="module")
def browser(audits):
    with chromium() as running:
        yield running


@pytest.mark.parametrize("name", ["mostly_fixed", "erratic"])
def test_the_first_screen_is_the_terminals_summary(audits, browser, name):
    found, path = audits[name]
    printed = " ".join(command("report", found.run).split())
    with opened(browser, path, viewport={"width": 1280, "height": 800}) as page:
        parts = page.locator("#verdict :is(h1, dd, pre)").all_inner_texts()
        places = [printed.index(" ".join(part.split())) for part in parts]
        assert (len(places), places) == (6, sorted(places))
        box = page.locator("#next-step").bounding_box()
        assert box["y"] + box["height"] <= 800
        assert not page.locator("#verdict .tree").count()
        assert page.locator("#rest .findings li").first.is_visible()


def test_the_learned_steps_stand_apart_from_the_agents_paths(audits, browser):
    with opened(browser, audits["mostly_fixed"][1]) as page:
        assert "get_order" in page.locator("#intents .by-read").first.inner_text()
        assert not page.locator("#intents .tree").count()
        paths = page.locator("#paths .tree code:visible").all_inner_texts()
        assert {LONG_TOOL + "bags", LONG_TOOL + "seats"} <= set(paths)


def test_each_trace_that_parts_is_marked_and_opens_at_that_step(audits, browser):
    found, path = audits["mostly_fixed"]
    held = found.held_out
    with opened(browser, path) as page:
        counts = page.locator("#endings .number").all_inner_texts()
        assert list(map(int, counts)) == [held.reproduced, held.handed_over, held.diverged]
        page.click("#partings > summary")
        marks = page.locator("#partings .row > summary .chip").all_inner_texts()
        assert (marks.count("handed over"), marks.count("diverged")) == (
            held.handed_over,
            held.diverged,
        )
        row = page.locator("#partings .row").first
        row.locator("summary").click()
        assert LONG_TOOL in row.locator(".apart").inner_text()
        row.locator("a").click()
        assert found.partings[0].trace in page.locator("dialog[open] h2").inner_text()


def test_each_reproduced_trace_is_marked_and_opens(audits, browser):
    found, path = audits["mostly_fixed"]
    with opened(browser, path) as page:
        page.click("#reproduced > summary")
        links = page.locator("#reproduced a")
        listed = set(links.all_inner_texts())
        assert len(listed) == found.held_out.reproduced > 0
        assert listed.isdisjoint(parting.trace for parting in found.partings)
        links.first.click()
        assert found.reproduced_traces[0] in page.locator("dialog[open] h2").inner_text()
