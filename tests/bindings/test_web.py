"""`ep-sdk/verify` outside Node and without its toolchain, and the auditor's page."""

import functools
import http.server
import json
import os
import shutil
import subprocess
import threading
from datetime import UTC, datetime

import ep_sdk
import pytest
from accessibility import assert_accessible
from harness import ALLOW, ROOT, program
from packages import run
from playwright.sync_api import expect
from runtimes import built_for_the_web, run_in

HOSTILE = "<img src=x onerror=alert(1)>\u202egnp.exe\u200b"
DROP = """(box, files) => {
    const dataTransfer = new DataTransfer();
    for (const text of files) dataTransfer.items.add(new File([text], "dropped.json"));
    box.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def signed(gate, person, args):
    """The text of a receipt that `person` signed, and of the pins."""
    ep = ep_sdk.Client(home=gate.home)
    request = ep.request("payments.refund", args)
    person.approve(request["url"])
    with ep.consume(request["id"], "payments.refund", args):
        pass
    return gate.run("receipt", request["id"]).stdout, gate.run("pins").stdout


@pytest.mark.parametrize("runtime", ["chromium", "workerd"])
def test_values_are_exact_without_nodes_modules(request, gate, dana, runtime):
    args = {"n": 2**60 + 1, "text": b"\xef\xbb\xbfa", "raw": b"\xff\x00"}
    receipt, pins = signed(gate, dana, args | {"on": "2026-01-31T00:00:00.000Z"})
    said = run_in(
        request,
        runtime,
        f"""import {{ verify }} from "ep-sdk/verify";
        export async function main() {{
          const report = verify({json.dumps(receipt)}, {{ pins: {pins} }});
          const bytes = {{ text: Uint8Array.of(239, 187, 191, 97), raw: Uint8Array.of(255, 0) }};
          const args = {{ n: 2n ** 60n + 1n, on: new Date("2026-01-31"), ...bytes }};
          const asks = (args) => report.authorizes("payments.refund", args, {{ approvals: 1 }});
          const {{ n }} = report.statement.parameters;
          return [asks(args), asks({{ ...args, n: 2n ** 60n }}), n === args.n];
        }}""",
    )
    assert said == [True, False, True]


def test_a_browser_loads_it_with_no_bundler(node, person):
    folder = built_for_the_web(node)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    issuer = ep_sdk.offline.generate_key()
    receipt = ep_sdk.offline.issue_receipt(payload={"a": 1}, secret_key=issuer["secret_key"])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = person()
            page.goto(f"http://localhost:{server.server_port}/")
            check = (
                "async ([text, key]) => (await import('/browser.js')).verify(text, { key }).valid"
            )
            assert page.evaluate(check, [json.dumps(receipt), issuer["public_key"]]) is True
        finally:
            server.shutdown()


def test_without_the_target_node_uses_the_addon_and_others_are_told(node, tmp_path):
    package = tmp_path / "node_modules/ep-sdk"
    shutil.copytree(node / "node_modules/ep-sdk", package, copy_function=shutil.copy)
    env = os.environ | {"PATH": "", "CARGO_TARGET_DIR": str(tmp_path)}
    env["NODE_PATH"] = str(node / "node_modules")

    def in_node(*line):
        line = [program("node"), *line]
        return subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)

    build = [ROOT / "bindings/wasm/build.mjs", package / "bindings/node/dist"]
    refused = in_node(*build)
    assert refused.returncode == 1 and "rustup target add" in refused.stderr
    run(program("node"), *build, "--optional", env=env)
    assert not list(package.rglob("*.wasm"))

    source = """import { offline } from "ep-sdk"; import { verify } from "ep-sdk/verify";
        const { secret_key, public_key: key } = offline.generateKey();
        const receipt = offline.issueReceipt({ payload: { a: 1 }, secret_key });
        console.log(verify(receipt, { key }).valid);"""
    assert in_node("--input-type=module", "-e", source).stdout == "true\n"
    for runtime in ("browser", "workerd", "edge-light"):
        failed = in_node(package / f"bindings/node/dist/web/{runtime}.js")
        assert "Error: This copy of ep-sdk was built without Rust's target" in failed.stderr


@pytest.fixture
def page(node, browser, tmp_path):
    """The auditor's page, alone in a folder. Any request, script error or dialog fails the test."""
    alone = tmp_path / "alone/verify.html"
    alone.parent.mkdir()
    shutil.copy(built_for_the_web(node) / "verify.html", alone)
    with browser.new_context() as context:
        page, requests, faults = context.new_page(), [], []
        context.on("request", lambda sent: requests.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.goto(alone.as_uri())
        yield page
    assert (requests, faults) == ([alone.as_uri()], [])


def paste(page, name, text):
    page.get_by_role("textbox", name=name, exact=True).fill(text)


def pick(page, name, content):
    file = {"name": "chosen.json", "mimeType": "application/json", "buffer": content}
    page.get_by_label(f"{name} file").set_input_files(file)


def says(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def test_the_page_shows_the_action_who_signed_and_each_check(gate, dana, page):
    receipt, pins = signed(gate, dana, {"amount": 900.5, "memo": HOSTILE})
    page.locator("#receipt-source").evaluate(DROP, [receipt])
    says(page, "Now add the pins")
    page.locator("#pins-source").evaluate(DROP, [pins])
    says(page, "This is an authentic trust receipt")

    facts = page.locator("#facts dd").all_inner_texts()
    assert {"payments.refund", "amount = 900.5", "dana, with a passkey"} <= set(facts)
    assert r'memo = "<img src=x onerror=alert(1)>\u{202E}gnp.exe\u{200B}"' in facts
    assert page.locator("main img").count() == 0
    names = [check["name"] for check in ep_sdk.verify(receipt, pins=pins).checks]
    assert page.locator("#checks code").all_inner_texts() == names
    assert set(page.locator("#checks .status").all_inner_texts()) == {"Passed"}
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert_accessible(page)

    paste(page, "Receipt", receipt.replace("900.5", "9.5"))
    says(page, "This is NOT an authentic trust receipt")
    assert "Failed" in page.locator("#checks .status").all_inner_texts()
    assert "payments.refund" not in page.locator("#facts").inner_text()
    assert_accessible(page)


def test_the_page_reads_files_as_people_save_them_and_names_each_fault(gate, page):
    gate.policy(ALLOW)
    ep = ep_sdk.Client(home=gate.home)
    with ep.permit("pay", {"to": "Zoë"}) as permit:
        receipt = json.dumps(ep.receipt(permit.request["id"]), indent=2, ensure_ascii=False)
    pins, key = gate.run("pins").stdout, ep.pins()["issuer_public_key"]

    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        paste(page, "Receipt", " ")
        expect(page.locator("#checks")).to_be_hidden()
        for name, text in (("Pins", pins), ("Receipt", receipt)):
            pick(page, name, ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding))
        expect(page.locator("#facts")).to_contain_text('to = "Zoë"')

    for content, cause in [
        (receipt.encode("latin-1"), "receipt: it is not valid UTF-8; save it as UTF-8"),
        (b"", "receipt: it is empty"),
        (json.dumps({"@version": HOSTILE}).encode(), r'\u{202E}gnp.exe\u{200B}" is not a known'),
    ]:
        pick(page, "Receipt", content)
        says(page, cause)
        expect(page.locator("#facts")).to_be_hidden()
    (large := gate.folder / "large.json").write_bytes(b" " * (33 << 20))
    page.get_by_label("Receipt file").set_input_files(large)
    says(page, "longer than the limit")
    page.locator("#receipt-source").evaluate(DROP, [receipt, pins])
    says(page, "one file at a time")
    assert_accessible(page)

    paste(page, "Receipt", receipt)
    paste(page, "Pins", receipt)
    says(page, "Could not verifypins: ")
    paste(page, "Receipt", pins)
    says(page, "the receipt's box holds pins")
    paste(page, "Receipt", receipt)
    paste(page, "Pins", f" {key}\n")
    says(page, "This is an authentic receipt")
    page.get_by_text("More options").click()
    page.get_by_label("As of this time").fill("yesterday")
    says(page, "at: a time is written like")
    page.get_by_label("As of this time").fill(datetime.now(UTC).isoformat())
    page.get_by_label("Expectations").fill('{"format": "trust_receipt"}')
    says(page, "This is NOT an acceptable receipt")


def test_the_page_takes_no_key_from_the_document(page):
    forger, trusted = ep_sdk.offline.generate_key(), ep_sdk.offline.generate_key()
    own = {"issuer_public_key": forger["public_key"], "public_key": forger["public_key"]}
    receipt = ep_sdk.offline.issue_receipt(payload=own, secret_key=forger["secret_key"])
    paste(page, "Receipt", json.dumps(receipt | own | {"signature": receipt["signature"] | own}))
    says(page, "Nothing can be verified without them")
    for pins, verdict in [(forger, "an"), (trusted, "NOT an")]:
        paste(page, "Pins", json.dumps({"issuer_public_key": pins["public_key"]}))
        says(page, f"This is {verdict} authentic receipt")


def test_the_pages_policy_stops_requests(node, browser):
    received = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.path)
            self.send_error(404)

    attempts = """(url) => new Promise((resolve) => {
        const stopped = [];
        addEventListener("securitypolicyviolation", (event) => {
            if (stopped.push(event.effectiveDirective) === 3) resolve(stopped.sort());
        });
        fetch(url).catch(() => {});
        new Image().src = url;
        const form = Object.assign(document.createElement("form"), { action: url });
        document.body.appendChild(form).submit();
        setTimeout(resolve, 20000, stopped);
    })"""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Recorder)
    with server, browser.new_page() as page:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.goto((built_for_the_web(node) / "verify.html").as_uri())
            stopped = page.evaluate(attempts, f"http://127.0.0.1:{server.server_port}/")
        finally:
            server.shutdown()
    assert (stopped, received) == (["connect-src", "form-action", "img-src"], [])
