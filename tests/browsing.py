"""Fixtures that drive real Chromium, with a separate virtual authenticator for each person."""

from urllib.parse import urlsplit

import pytest
import tls
from harness import program
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    executable = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(
            executable_path=executable, args=quiet + tls.CHROMIUM_OPTIONS
        )


@pytest.fixture
def person(browser):
    """A function that opens a person's browser. Script errors and external requests fail tests."""
    contexts, faults = [], []

    def new(verified=True, discoverable=True, **options):
        contexts.append(context := browser.new_context(**options))
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: is_ours(sent.url) or faults.append(sent.url))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        devtools = context.new_cdp_session(page)
        devtools.send("WebAuthn.enable")
        device = {"protocol": "ctap2", "transport": "internal", "hasResidentKey": discoverable}
        device |= {"hasUserVerification": True, "isUserVerified": verified}
        devtools.send("WebAuthn.addVirtualAuthenticator", {"options": device})
        return page

    yield new
    for context in contexts:
        context.close()
    assert faults == []


def is_ours(url):
    return urlsplit(url).hostname in ("localhost", tls.HOST)


def enrol(page, url):
    page.goto(url)
    page.get_by_role("button", name="Make a passkey").click()
    return page.locator("#key-id").inner_text()


def approve(page, name):
    page.get_by_label(name).check()
    page.get_by_role("button", name="Approve with passkey").click()


def sign_in(page, origin):
    page.goto(origin + "/inbox")
    page.get_by_role("button", name="Sign in with passkey").click()
    expect(page.locator("h1")).to_have_text("Inbox")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    """Presses the button `name`, and then the same one in the dialog that it opens."""
    page.locator("main").get_by_role("button", name=name, exact=True).first.click()
    page.get_by_role("dialog").get_by_role("button", name=name).click()
