"""Tests, in Chromium, of proposing a grant from a request's page, and of how grants are shown."""

import pytest
from browsing import approve, enrol
from harness import PAY, TWO_PEOPLE, faketime, http, origin_of, page_at, protect
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}


def refund(number, amount=19, **more):
    return {"payment_id": f"p_{number}", "amount": amount, "currency": "USD", "to": "acme", **more}


def ask(gate, params):
    return gate.json(*protect(params), expect=3)


def runs(gate, params):
    status = gate.run(*protect(params), expect=None).returncode
    assert status in (0, 3)
    return status == 0


def open_form(page, request):
    page.goto(request["url"])
    page.get_by_role("link", name="Approve this and others like it").click()


def review(page):
    """Submits the form, and returns the URL of the draft."""
    page.get_by_role("button", name="Review the limits").click()
    expect(page.locator("#limits")).to_be_visible()
    return page.url


def pending_grants(gate):
    return [each for each in gate.lines("pending") if each["action"] == "ep.admin.delegate"]


@pytest.fixture
def inbox(gate):
    return gate.serve()[1]


@pytest.fixture
def listing(inbox):
    """The URL of the Delegations page."""
    return inbox.replace("/inbox/", "/delegations/")


@pytest.fixture
def page(gate, inbox, person):
    """The phone of the approver dana."""
    page = person(viewport=PHONE)
    enrol(page, gate.json("approver", "invite", "dana")["url"])
    return page


@pytest.fixture
def lee(gate, page, person):
    """The phone of a second approver. The policy then needs both."""
    phone = person(viewport=PHONE)
    enrol(phone, gate.json("approver", "invite", "lee")["url"])
    page.goto(gate.json("pending")["url"])
    approve(page, "dana")
    expect(page.locator("#status")).to_have_attribute("data-status", "succeeded")
    gate.policy(TWO_PEOPLE)
    return phone


def test_going_back_to_correct_a_grant_replaces_its_draft(gate, page):
    open_form(page, ask(gate, refund(1)))
    page.get_by_label("Each at most").fill("20.5")
    page.get_by_label("In total at most").fill("90")
    page.get_by_label("At most this many times").fill("4")
    page.locator("[name=minutes]").select_option(label="8 hours")
    page.get_by_role("checkbox", name="payment_id").check()
    first = review(page)
    for cap in range(21, 27):
        page.go_back()
        page.get_by_label("Each at most").fill(str(cap))
        review(page)
        assert len(pending_grants(gate)) == 1

    page.goto(first)
    expect(page.locator("#standing")).to_contain_text("replaced by a newer one")
    expect(page.get_by_role("button", name="Approve with passkey")).to_have_count(0)
    page.get_by_role("link", name="Propose these limits again").click()
    review(page)
    page.get_by_role("link", name="Change the limits").click()
    expect(page.locator("#replaces")).to_contain_text("will replace")
    assert page.locator("#similar").evaluate("form => [...new FormData(form)]") == [
        ["minutes", "480"],
        ["uses", "4"],
        ["amount_arg", "amount"],
        ["currency", "USD"],
        ["cap", "20.5"],
        ["budget", "90"],
        ["varying", "payment_id"],
    ]
    page.get_by_label("Each at most").fill("30")
    review(page)
    approve(page, "dana")
    expect(page.locator(".delegation")).to_contain_text("at most 30 USD")
    assert pending_grants(gate) == []


def test_rejecting_a_request_cancels_its_draft(gate, page):
    request = ask(gate, refund(1))
    open_form(page, request)
    draft = review(page)
    page.goto(request["url"])
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#draft")).to_contain_text("Cancelled.")
    page.goto(draft)
    expect(page.locator("#standing")).to_contain_text("was rejected")
    assert gate.lines("pending") == []


def test_changing_only_the_cap_covers_other_payments_and_keeps_the_requests_own_use(gate, page):
    open_form(page, ask(gate, refund(1)))
    page.get_by_label("Each at most").fill("50")
    review(page)
    approve(page, "dana")
    expect(page.locator(".delegation")).to_contain_text("In force")

    assert not runs(gate, refund(2, to="stranger"))
    assert [runs(gate, refund(number, 50)) for number in range(2, 12)] == [True] * 9 + [False]
    page.reload()
    expect(page.locator(".delegation")).to_contain_text("one use and 19 USD")
    assert runs(gate, refund(1))
    page.reload()
    expect(page.locator(".delegation .status")).to_have_text("Used up")
    gate.audit()


def test_the_form_and_the_draft_say_what_may_differ(gate, page):
    gate.policy("[[rule]]\naction = 'pay'\ndecision = 'signoff'\nonce = 'args.slip'\n")
    open_form(page, ask(gate, refund(1, slip="s-1", account_id="a_1")))
    ticked = page.locator("#similar").evaluate("form => new FormData(form).getAll('varying')")
    assert ticked == ["payment_id", "slip"]
    expect(page.get_by_role("checkbox", name='to now "acme" must stay the same')).to_be_visible()
    expect(page.locator("#own-use")).to_contain_text("This request is one of those times")
    expect(page.locator("#repeats")).to_be_hidden()

    for name in ticked:
        page.get_by_role("checkbox", name=name).uncheck()
    expect(page.locator("#repeats")).to_be_visible()
    review(page)
    expect(page.locator(".warning")).to_contain_text(["very same action", '"slip" run only once'])
    expect(page.locator("#limits")).to_contain_text('Must match"to" is "acme"')
    expect(page.locator("#origin")).to_contain_text("It takes one of the uses, and its amount")

    page.get_by_role("link", name="Change the limits").click()
    for name in ("slip", "account_id"):
        page.get_by_role("checkbox", name=name).check()
    review(page)
    expect(page.locator(".warning")).to_have_text(
        ['"account_id" may differ, so the agent can choose any destination.']
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def rule(lines):
    return lambda gate: gate.policy(f"[[rule]]\nname = 'big'\naction = 'pay'\n{lines}\n")


def use_up(gate):
    assert runs(gate, refund(1)) and runs(gate, refund(2))


def expire(gate):
    gate.close()
    gate.prefix = faketime("-f", "+61m")
    gate.serve()


@pytest.mark.parametrize(
    ("change", "label", "at_a_terminal"),
    [
        (use_up, "Used up", "exhausted, held by"),
        (expire, "Expired", "expired, held by"),
        (lambda gate: gate.run("freeze"), "Frozen", "frozen, held by"),
        (rule("decision = 'signoff'\nquorum = 2"), "Too weak for its rule", "too weak, held by"),
        (rule("decision = 'deny'"), "Denied by the policy", "denied, held by"),
        (
            rule("decision = 'signoff'\nquorum = 2\nwhen = 'args.amount > 10'"),
            "Partly in force",
            'rule "big" needs any 2',
        ),
    ],
)
def test_a_grant_shows_its_true_state(gate, page, listing, change, label, at_a_terminal):
    limits = ["--to", "local", "--scope", "pay", "--uses", "2", "--cap", "20", "--currency", "USD"]
    own = gate.json("delegate", *limits, "--", *PAY, expect=3)["url"]
    page.goto(own)
    approve(page, "dana")
    expect(page.locator(".delegation .status")).to_have_text("In force")
    change(gate)
    for url in (own, listing):
        page.goto(url)
        expect(page.locator(".delegation .status")).to_have_text(label)
    assert at_a_terminal in gate.run("delegate", "list", "--all").stdout


def test_those_who_signed_the_request_and_its_draft_see_each_other(gate, page, lee):
    request = ask(gate, refund(1))
    page.goto(request["url"])
    approve(page, "dana")
    expect(page.locator(".signed")).to_contain_text("dana")
    open_form(lee, request)
    review(lee)
    approve(lee, "lee")
    expect(lee.locator(".signed")).to_contain_text("lee")
    expect(lee.locator("#origin")).to_contain_text("1 of 2 signed. Signed by dana.")

    # A signed draft is not replaced, whoever asks.
    status, text, _ = http(request["url"] + "/similar", {"minutes": "60", "uses": "999"})
    assert status == 409 and "lee has signed" in text

    expect(page.locator("#draft")).to_contain_text("1 of 2 signed. Signed by lee.")
    page.locator("#draft").get_by_role("link").click()
    approve(page, "dana")
    expect(page.locator(".delegation")).to_contain_text("In force")
    page.locator("#origin").get_by_role("link").click()
    expect(page.locator("#draft")).to_contain_text("Granted. Signed by lee and dana.")
    assert runs(gate, refund(1))


def test_a_field_that_cannot_be_read_is_named_in_plain_words(gate, page):
    open_form(page, ask(gate, refund(1)))
    for label, typed, words in [
        ("Each at most", "35,50", "“Each at most” must be a number such as 20 or 35.50"),
        ("Each at most", "-5", "“Each at most” must be a number"),
        ("Each at most", "5", "the amount is above its cap of 5 USD"),
        ("In total at most", "$100", "“In total at most” must be a number"),
        ("At most this many times", "-1", "“At most this many times” must be a whole number"),
        ("At most this many times", "", "“At most this many times” must be a whole number"),
        ("At most this many times", "9" * 30, "from 1 to 1000000"),
        ("Currency", "$", "“Currency” must be a code such as USD"),
        ("Currency", "", "“Currency”: a cap or a budget needs one"),
    ]:
        field = page.get_by_role("textbox", name=label)
        before = field.input_value()
        field.fill(typed)
        page.get_by_role("button", name="Review the limits").click()
        expect(page.locator("#similar .error")).to_contain_text(words)
        field.fill(before)
    status, text, _ = http(page.url, {"uses": 1})
    assert status == 400 and "column" not in text
    assert pending_grants(gate) == []


def test_the_delegations_page_puts_grants_first_and_reaches_every_delegation(gate, page, listing):
    grant = gate.json("delegate", "--to", "local", "--scope", "pay", expect=3)
    page.goto(grant["url"])
    approve(page, "dana")
    root = page.locator(".delegation").get_attribute("id")
    part = ["delegate", "--parent", root, "--to", "helper"]
    parts = [gate.run(*part).stdout.strip() for _ in range(43)]
    for id in parts[-3:]:
        gate.run("delegate", "revoke", id)

    page.goto(listing)
    revoke = page.locator(f"#{root}").get_by_role("button", name="Revoke")
    expect(revoke).to_have_attribute("data-confirm", "Revoke the standing approval for local?")
    assert grant["url"].removeprefix(origin_of(listing)) not in page.content()

    def cards():
        return page.locator(".delegation").evaluate_all("cards => cards.map(({id}) => id)")

    pages = [cards()]
    for _ in range(2):
        with page.expect_navigation():
            page.get_by_role("link", name="Next page").click()
        pages.append(cards())
    assert [len(each) for each in pages] == [20, 20, 4]
    assert [id for each in pages for id in each] == [root, *parts[39::-1], *parts[:39:-1]]
    expect(page.get_by_role("link", name="Next page")).to_have_count(0)

    # A page stays in place when its first delegation ends.
    page.go_back()
    gate.run("delegate", "revoke", pages[1][0])
    page.reload()
    assert cards()[:19] == pages[1][1:]
    for position in (1, 2**64 - 1):
        page_at(f"{listing}?from={position}")
