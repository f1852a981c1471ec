"""Tests that a paused run resumes in another process. Each step runs this file as a program."""

import json
import pickle
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Annotated

import ep_sdk
import pydantic
import pytest
import scripted
from langgraph.checkpoint.memory import InMemorySaver

Reference = Annotated[str, pydantic.Field(default_factory=lambda: uuid.uuid4().hex)]
IDS = [("call_0", "call_1"), ("call_Zk3VbqT8wYhN2mRx7LcPd0Ja", "call_Hq4Wm9ZtKsXbE2vNc7RyPd1u")]


@pytest.mark.parametrize("kind", scripted.CONVERSATIONS)
def test_a_paused_run_resumes_in_another_process(gate, dana, tmp_path, kind):
    def step():
        line = [sys.executable, __file__, kind.__name__, gate.home]
        return json.loads(subprocess.check_output(line, cwd=tmp_path, timeout=300))

    gate.policy("[[rule]]\naction = 'mail'\ndecision = 'allow'\n")
    assert step() == {"heard": [None, None], "ran": ["ann0", "ann1"]}
    signed = sorted(gate.lines("pending"), key=lambda request: request["parameters"]["amount"])
    for request in signed:
        dana.approve(request["url"])
    heard = [["mailed ann0", "refunded 0"], ["mailed ann1", "refunded 1"]]
    assert step() == {"heard": heard, "ran": [each["parameters"]["reference"] for each in signed]}
    assert step() == {"heard": heard, "ran": []}, "the saved state is resumed a second time"
    assert [request["status"] for request in gate.lines("log")] == ["succeeded"] * 4


def take_step(kind, ep, ran, number):
    """Starts the conversation `number` and saves it, or resumes it from what was saved."""

    def mail(to: str) -> str:
        """Sends a mail."""
        ran.append(to)
        return f"mailed {to}"

    def refund(amount: int, reference: Reference) -> str:
        """Refunds a payment."""
        ran.append(reference)
        return f"refunded {amount}"

    chat, file = kind(ep, [kind.as_tool(mail), kind.as_tool(refund)], True), Path(f"chat{number}")
    chat.count, chat.saver = 2, InMemorySaver()
    stores = [chat.saver.storage, chat.saver.writes, chat.saver.blobs]
    if file.exists():
        chat.saved, contents = pickle.loads(file.read_bytes())
        for store, content in zip(stores, contents, strict=True):
            store.update(content)
        return chat.resume()
    first, second = IDS[number]
    heard = chat.start(
        ("mail", {"to": f"ann{number}"}, first), ("refund", {"amount": number}, second)
    )
    file.write_bytes(pickle.dumps((chat.saved, [dict(store) for store in stores])))
    return heard


if __name__ == "__main__":
    kind, ep, ran = getattr(scripted, sys.argv[1]), ep_sdk.Client(home=sys.argv[2]), []
    heard = [take_step(kind, ep, ran, number) for number in range(len(IDS))]
    print(json.dumps({"heard": heard, "ran": ran}))
