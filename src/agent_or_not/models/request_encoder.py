"""Turn an arm's request into a request body, with the settings that its model needs."""

from dataclasses import dataclass, replace

from agent_or_not.core.codecs.protocols import CODECS
from agent_or_not.core.hashing import seeded_bytes
from agent_or_not.core.messages import Json, Message, Request
from agent_or_not.core.tokens import estimate_request
from agent_or_not.models import quirks, reasoning, structured_output
from agent_or_not.models.endpoint import Endpoint
from agent_or_not.models.failures import Failure
from agent_or_not.models.local.control_tokens import unescape
from agent_or_not.models.local.request_fields import SlotPicker, reply_grammar
from agent_or_not.models.plain_keys import swap_keys, with_plain_keys
from agent_or_not.models.providers import Provider


@dataclass(frozen=True)
class EncodedRequest:
    """An arm's request as it goes on the wire, and what is needed to read the reply."""

    request: Request
    body: Json
    settings: Provider
    true_names: dict[str, str]
    """The true name of each property that was sent under a stand-in."""
    lowered_cap: int | None
    """The output cap, if the provider's token limit made it lower than the arm asked for."""
    mark: str = ""
    """The character that was put inside text which spells a control token."""
    prefix: str | None = None
    """The hash of the conversation, if the model's thinking is bound to it."""

    def as_received(self, message: Message) -> Message:
        if self.mark:
            message = replace(message, text=unescape(message.text, self.mark))
        message = swap_keys(message, self.true_names)
        message = structured_output.as_received(self.request, message, self.settings)
        return replace(message, echo_prefix=self.prefix) if message.echo else message


class RequestEncoder:
    """Encodes the requests of one model, and adjusts its settings after a refusal."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.settings = endpoint.settings
        self.learned: Json = {}
        self._endpoint = endpoint
        self._slots = SlotPicker()

    def encode(self, asked: Request) -> EncodedRequest:
        endpoint, settings, extra = self._endpoint, self.settings, self.settings.body
        request, true_names = structured_output.as_sent(asked, settings), dict[str, str]()
        if settings.plain_keys:
            request, true_names = with_plain_keys(request)
        if "wire" in self.learned:
            request = replace(request, messages=tuple(map(_without_chat_echo, request.messages)))
        if not settings.return_reasoning:
            bare = (replace(message, echo=None) for message in request.messages)
            request = replace(request, messages=tuple(bare))
        prefix = None
        if reasoning.binds_thinking(endpoint.model, settings):
            request, prefix = reasoning.without_stale_thinking(request)
        wanted = request.max_output_tokens or endpoint.info.max_output_tokens
        if "max_output_tokens" in self.learned:
            wanted = min(wanted, self.learned["max_output_tokens"])
        cap = min(wanted, _room_to_reply(request, settings.max_request_tokens) or wanted)
        if cap != request.max_output_tokens:
            request = replace(request, max_output_tokens=cap)
        mark = ""
        system = next((each.text for each in request.messages if each.role == "system"), "")
        if settings.cache_marks == "breakpoint":
            # OpenAI routes requests with the same key to the same cache.
            extra = {"prompt_cache_key": seeded_bytes(system).hex()} | extra
        if endpoint.embedded:
            extra = {"id_slot": self._slots.slot_for(system)}
            request, mark = endpoint.control_tokens.escape(request)
            if request.schema is not None:
                extra["grammar"] = reply_grammar(
                    request.schema, tools_in_prompt=request.tools_in_prompt
                )
                request = replace(request, schema=None)
        codec = CODECS[settings.wire]
        body = codec.encode_request(request, endpoint.model, settings, endpoint.stream)
        if not settings.stream_usage:
            body.pop("stream_options", None)
        body = _merged(reasoning.thinking_within(extra, cap), body)
        lowered_cap = cap if cap < wanted else None
        return EncodedRequest(asked, body, settings, true_names, lowered_cap, mark, prefix)

    def learn(self, failure: Failure, sent: EncodedRequest) -> bool:
        """Adjust the settings after a failure, and return whether a retry will differ."""
        change = quirks.adjustments_after(failure, sent.body, sent.settings)
        change = {key: new for key, new in change.items() if getattr(sent.settings, key) != new}
        # Another trial's refusal may have come first, and have taken the setting further.
        if change and all(getattr(self.settings, k) == getattr(sent.settings, k) for k in change):
            self.settings = quirks.adjusted(self.settings, change)
            self.learned |= change
        return bool(change)


def _room_to_reply(request: Request, allowance: int | None) -> int | None:
    """Return the output cap under a provider's limit for one request.

    It is half of the limit, and so the same in every arm, unless the prompt needs more than the
    other half.
    """
    if allowance is None:
        return None
    return max(allowance // 8, min(allowance // 2, allowance - estimate_request(request)))


def _without_chat_echo(message: Message) -> Message:
    return replace(message, echo=None) if (message.echo or "").startswith("{") else message


def _merged(extra: Json, body: Json) -> Json:
    """Add the user's fields to the body. Ours win, so that nothing can raise the output cap."""
    merged = extra | body
    for key in extra.keys() & body.keys():
        if isinstance(extra[key], dict) and isinstance(body[key], dict):
            merged[key] = extra[key] | body[key]
    return merged
