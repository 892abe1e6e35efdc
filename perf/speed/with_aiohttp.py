"""The floor: the same requests from a bare aiohttp loop, with no schema check and no log."""

import asyncio
import json
import time

import aiohttp
import workload

TOOLS = {tool.__name__: tool for tool in (workload.find, workload.read_section)}


async def answer(session, job, note):
    messages = [
        {"role": "system", "content": workload.INSTRUCTIONS},
        {"role": "user", "content": note},
    ]
    offered = [{"function": {"name": name}} for name in TOOLS if job.arm == "agent"]
    while True:
        request = {"model": workload.MODEL, "messages": messages, "tools": offered}
        async with session.post(f"{job.base_url}/chat/completions", json=request) as response:
            said = (await response.json())["choices"][0]["message"]
        if "tool_calls" not in said:
            return json.loads(said["content"])
        (call,) = said["tool_calls"]
        result = await TOOLS[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
        messages += [said, {"role": "tool", "tool_call_id": call["id"], "content": result}]


async def main():
    job = workload.read_job(__doc__)
    waiting, seconds, right = iter(job.cases), [], []

    async def work(session):
        for case in waiting:
            began = time.perf_counter()
            right.append(await answer(session, job, case["input"]) == case["expected"])
            seconds.append(time.perf_counter() - began)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session) for _ in range(job.concurrency)))
    workload.print_figures(seconds, sum(right))


if __name__ == "__main__":
    asyncio.run(main())
