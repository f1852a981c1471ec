"""Makes the Python calls of `ep-cli/benches/interfaces.rs`, which describes its input."""

import asyncio
import json
import sys
import time
from pathlib import Path
from typing import Any

import ep_sdk

ep = ep_sdk.Client()


@ep.guard("payments.send")
def send(amount: int, detail: object) -> None:
    pass


@ep.guard("payments.send")
async def send_async(amount: int, detail: object) -> None:
    pass


async def seconds(calls: int, args: dict[str, Any], is_async: bool) -> float:
    started = time.perf_counter()
    for _ in range(calls):
        if is_async:
            await send_async(**args)
        else:
            send(**args)
    return time.perf_counter() - started


for line in sys.stdin:
    count, file = line.rstrip("\n").split(" ", 1)
    given = json.loads(Path(file).read_bytes())
    print(asyncio.run(seconds(int(count), given, "async" in sys.argv)), flush=True)
