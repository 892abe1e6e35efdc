"""A Chat Completions server on loopback with a window and a real prefix cache."""

import json

from tests.support.server import ChatServer

CHARS_PER_TOKEN, BLOCK_TOKENS, MINIMUM_TOKENS = 4, 64, 1024


class CachingServer(ChatServer):
    """`reply(body, kept)` gets the text that fits the window, and returns the message."""

    def __init__(self, reply, window=10**9):
        super().__init__(lambda body: lambda handler: self._serve(handler, body, reply))
        self.window = window
        self.blocks = set()
        self.usages = []
        self.states_cost = False

    def _serve(self, handler, body, reply):
        offer = json.dumps(body.get("tools") or body.get("response_format") or "")
        said = (m["content"] or json.dumps(m["tool_calls"]) for m in body["messages"])
        kept = (offer + "".join(said))[-self.window * CHARS_PER_TOKEN :]
        step = BLOCK_TOKENS * CHARS_PER_TOKEN
        prefixes = [hash(kept[:end]) for end in range(step, len(kept) + 1, step)]
        with self.lock:
            cached = BLOCK_TOKENS * sum(prefix in self.blocks for prefix in prefixes)
            self.blocks.update(prefixes)
        usage = {
            "prompt_tokens": len(kept) // CHARS_PER_TOKEN,
            "completion_tokens": 10,
            "prompt_tokens_details": {"cached_tokens": cached * (cached >= MINIMUM_TOKENS)},
        }
        if self.states_cost:
            discount = 0.9 * usage["prompt_tokens_details"]["cached_tokens"]
            usage["cost"] = (usage["prompt_tokens"] + 10 - discount) / 100_000
        self.usages.append(usage)
        message = {"role": "assistant", "content": None, **reply(body, kept)}
        choice = {"message": message, "finish_reason": "stop"}
        handler.send(200, json.dumps({"choices": [choice], "usage": usage}))
