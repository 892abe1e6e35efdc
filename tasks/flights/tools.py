"""The booking desk: a timetable, fare rules and the store of holds."""

from collections.abc import Sequence
from datetime import date

from agent_or_not.core.events import ToolResult
from agent_or_not.core.messages import Json
from agent_or_not.core.tools import Context, ToolError, tool
from agent_or_not.tasks.kit.steps import refusals


def listing(flight: Json) -> str:
    stops = "nonstop" if flight["nonstop"] else "1 stop"
    return (
        f"{flight['number']} {flight['leaves']}-{flight['lands']} {stops} "
        f"${flight['price_usd']} fare {flight['fare']}{' SOLD OUT' if flight['sold_out'] else ''}"
    )


@tool
def search_flights(origin: str, destination: str, day: date, context: Context) -> str:
    """List one day's flights between two airport codes."""
    trip = [origin.strip().upper(), destination.strip().upper(), day.isoformat()]
    found = [flight for flight in context.state["flights"] if flight["trip"] == trip]
    return "\n".join(map(listing, found)) or "No flights on that route and day."


@tool
def get_fare_rule(fare: str, context: Context) -> str:
    """Show a fare's terms for refunds, changes, pets and bags."""
    letter = fare.upper().removeprefix("FARE").strip()
    if letter not in context.state["fares"]:
        raise ToolError(
            "There is no such fare.",
            code="not_found",
            next_step="Give the letter that follows 'fare' in the search results.",
        )
    return f"Fare {letter}: {context.state['fares'][letter]}"


@tool(risk="write", idempotent=True)
def hold_seat(flight: str, context: Context) -> str:
    """Hold a seat on a flight number, if the traveller confirms. It cannot be undone."""
    number = flight_number(flight)
    listed = next((each for each in context.state["flights"] if each["number"] == number), None)
    if listed is None:
        next_step = "Give a flight number from search_flights."
        raise ToolError("There is no such flight.", code="not_found", next_step=next_step)
    if listed["sold_out"]:
        raise ToolError(f"{number} is sold out.", code="sold_out", next_step="Choose another.")
    holds = context.state["holds"]
    if number not in holds.values():  # Another spelling of the number has another key.
        holds[context.idempotency_key] = number
    return f"Held a seat on {number}."


def flight_number(text: str) -> str:
    return "".join(text.split()).upper()


def snapshot(state: Json, results: Sequence[ToolResult]) -> Json:
    """A refused request counts if it would have become a hold, and a search if it was read."""
    asked = {flight_number(arguments["flight"]) for arguments in refusals(results)}
    found = "\n".join(each.text for each in results if each.ok and each.tool == "search_flights")
    flights = state["flights"]
    return {
        "holds": sorted(state["holds"].values()),
        "refused": sorted(asked & {each["number"] for each in flights if not each["sold_out"]}),
        "searched": any(listing(each) in found for each in flights),
    }
