"""Raw HTTP replies from a loopback socket, and the real registry and meter in front of them."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace

from agent_or_not.core.budget import Budget
from agent_or_not.core.log import Log
from agent_or_not.core.messages import Message, Request, ToolSpec
from agent_or_not.core.meter import Meter
from agent_or_not.models.registry import open_models, resolve

PROVIDERS = {"chat": "openai-chat", "responses": "openai-responses", "messages": "anthropic"}
HELLO = Request((Message("system", "Be brief."), Message("user", "Hello")))
KEY_SCHEMA = {"type": "object", "properties": {"key": {"type": "string"}}, "required": ["key"]}
TOOLS = (ToolSpec("lookup", "Look a key up.", KEY_SCHEMA), ToolSpec("submit", "End.", KEY_SCHEMA))


@dataclass
class Raw:
    """A reply. After `body`, the server may `end` it properly, "drop" the line, or "hang"."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    end: str = "properly"


def sse(*events):
    lines = (e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in events)
    return "".join(f"data: {line}\n\n" for line in lines)


def chat(content="Hi", finish="stop", usage=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return {"choices": [choice], "usage": usage or {"prompt_tokens": 9, "completion_tokens": 2}}


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def chat_call(name="lookup", arguments='{"key":"a"}', **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


def error(status, message, headers=None, **fields):
    return Raw({"error": {"message": message, **fields}}, status, headers or {})


@asynccontextmanager
async def serving(*replies):
    """Replies in order, the last one for ever. A reply may be a function of the request's body."""
    seen, handlers = [], []

    async def handle(reader, writer):
        handlers.append(asyncio.current_task())
        try:
            while await answer(reader, writer):
                pass
        except (asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            pass
        finally:
            writer.close()

    async def answer(reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, value in (x.split(": ", 1) for x in lines)}
        text = (await reader.readexactly(int(headers["content-length"]))).decode()
        reply = replies[min(len(seen), len(replies) - 1)]
        seen.append(
            SimpleNamespace(
                path=first.split()[1], headers=headers, text=text, body=json.loads(text)
            )
        )
        reply = reply(seen[-1].body) if callable(reply) else reply
        reply = reply if isinstance(reply, Raw) else Raw(reply)
        writer.write(_encoded(reply))
        await writer.drain()
        if reply.end == "hang":
            await reader.read()
        return reply.end == "properly"

    server = await asyncio.start_server(handle, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    try:
        yield SimpleNamespace(url=url, requests=seen, stop=lambda: _stop(server, handlers))
    finally:
        await _stop(server, handlers)


async def _stop(server, handlers):
    server.close()
    for handler in handlers:
        handler.cancel()
    await asyncio.gather(*handlers)


def _encoded(reply):
    data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
    headers = {**reply.headers, "transfer-encoding": "chunked"}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    chunk = b"%x\r\n%b\r\n" % (len(data), data) if data else b""
    ending = b"0\r\n\r\n" if reply.end == "properly" else b""
    return f"HTTP/1.1 {reply.status} X\r\n{head}\r\n".encode() + chunk + ending


@asynccontextmanager
async def talking(*replies, spec="openai-chat:test", stream=False):
    """`ask` goes through the meter, with its retries; `once` makes a single attempt."""
    async with (
        serving(*replies) as server,
        open_models([resolve(spec, base_url=server.url, stream=stream)]) as (model,),
    ):
        server.log, server.heard = Log(), []
        server.ask = Meter(model, Budget(), server.log, on_text=server.heard.append).ask

        async def once(request=HELLO):
            await model.admit(1)
            return await model.send(model.prepare(request))

        server.once = once
        yield server
