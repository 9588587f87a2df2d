"""Asks an agent a number of questions, and writes how long each took: python stopwatch.py AGENT RUNS"""

import asyncio
import json
import os
import runpy
import sys
import time

AT_ONCE = 5


def stay_on_loopback(event, args):
    """If a new version of a framework tries to reach any other host, the lab stops before the name is looked up."""
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect":
        host = args[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        print(f"The agent tried to reach {host}", file=sys.stderr, flush=True)
        os._exit(3)


sys.addaudithook(stay_on_loopback)

import litellm  # noqa: E402

litellm.telemetry = False
litellm.disable_hf_tokenizer_download = True
litellm.suppress_debug_info = True

agent = runpy.run_path(sys.argv[1])
runs = []


async def ask():
    run = {"failed": False}
    runs.append(run)
    began = time.perf_counter()
    try:
        await agent["answer"](f"question {len(runs) - 1}")
    except Exception:
        run["failed"] = True
    run["ms"] = (time.perf_counter() - began) * 1000


async def keep_asking():
    while len(runs) < int(sys.argv[2]):
        await ask()


async def main():
    # The first run loads code. It goes alone, so that it is the only one to be slow for that reason.
    await ask()
    await asyncio.gather(*(keep_asking() for _ in range(AT_ONCE)))
    await agent["finish"]()


asyncio.run(main())
with open("stopwatch.json", "w") as file:
    json.dump(runs, file)
