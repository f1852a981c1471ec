"""How a request's page shows its arguments, and what it warns of, in real Chromium."""

import json
import random

import pytest
from accessibility import assert_accessible
from browsing import enrol
from harness import page_at, protect, write
from playwright.sync_api import expect
from servers import Bot

PHONE = {"width": 360, "height": 740}
PAYPAL = "p\u0430ypal"
CODE = """\
def refund(order, amount):
    if amount > order.total:
        raise ValueError(f"cannot refund {amount}, which is more than the order's total")

    return bank.send(order.account, amount)
"""
EDITED = CODE.replace("amount > order.total", "amount > order.limit")


@pytest.fixture
def page(person):
    return person(viewport=PHONE)


@pytest.fixture
def ask(server):
    """A function that makes a pending request with the given arguments, and returns its URL."""
    bot = Bot(server)
    return lambda args, context=None: bot.run("edit", context=context, **args)["url"]


def rows(listing):
    """Each row of a listing as its sign, its number and its text."""
    return listing.locator(".lines > *").evaluate_all(
        """rows => rows.map(row => [
            { DIV: " ", DEL: "-", INS: "+" }[row.tagName], row.dataset.line ?? "", row.textContent
        ].join("|"))"""
    )


def fits_the_phone(page):
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_short_arguments_come_first_at_every_level(page, ask):
    inner = {"a_body": "x" * 300, "b_lines": "1\n2", "z": 1}
    deep = {"d": {"d": {"d": {"d": {"d": inner}}}}}
    page.goto(ask({"a": deep, "b": inner, "to": "ann", "z": True}))
    names = page.locator(".card > .tree dt").all_inner_texts()
    assert names == ["to", "z", "b", "z", "b_lines", "a_body", "a", *"dddd"]
    expect(page.locator(".json")).to_contain_text('{"z": 1, "b_lines": "1\\n2", "a_body": "xxx')


def test_an_edit_is_a_difference_with_every_line_and_the_changed_words(page, ask):
    page.goto(ask({"old_string": CODE, "new_string": EDITED, "path": "refund.py"}))
    lines = CODE.splitlines()
    assert rows(page) == [
        f" |1|{lines[0]}",
        f"-|2|{lines[1]}",
        "+||    if amount > order.limit:",
        *(f" |{number}|{lines[number - 1]}" for number in (3, 4, 5)),
    ]
    expect(page.locator(".lines b")).to_have_text(["total", "limit"])
    captions = ["old_string 5 lines", "new_string 5 lines", "1 line removed, 1 added"]
    expect(page.locator(".caption")).to_have_text(captions)
    assert fits_the_phone(page)
    assert_accessible(page)


def test_old_and_new_are_found_by_their_names_and_nothing_else_is(page, ask):
    names = ["oldText newText", "before after", "was now", "SEARCH REPLACE", "text_old text_new"]
    edits = [dict(zip(pair.split(), "ab", strict=True)) for pair in names]
    others = [
        {"from": "ann", "to": "bob"},
        {"before": "2026-02-01", "after": "2026-01-01"},
        {"old_name": "a", "new_path": "b"},
        {"old": "1", "new": 1},
    ]
    page.goto(ask({"edits": edits + others}))
    expect(page.locator(".caption strong")).to_have_text(" ".join(names).split())
    expect(page.locator("dd > .value")).to_have_count(8)


def test_a_text_that_differs_between_an_old_and_a_new_map_is_compared_first(page, ask):
    was = {"description": "Sends mail", "title": "Send"}
    page.goto(ask({"was": was, "now": was | {"description": "Sends mail and keys"}}))
    names = ["What changes in description", "was", "description", "title", "now"]
    expect(page.locator(".card > .tree dt")).to_have_text([*names, "description", "title"])
    expect(page.locator("ins b")).to_have_text("and keys")


def test_a_difference_shows_line_endings_and_a_final_line_break(page, ask):
    cases = [
        ("a\nb\n", "a\r\nb\n", ["-|1|a", "+||aCRLF", " |2|b"], "2 lines"),
        ("a\n", "a", ["-|1|a", "+||ano line break"], "1 line, no final line break"),
        ("a\r\n", "a\r\nb\r\n", [" |1|a", "+||b"], "2 lines, CRLF"),
        ("a", "a\nb", [" |1|a", "+||b"], "2 lines, no final line break"),
        ("a\n", "a  \n", ["-|1|a", "+||a2 spaces"], "1 line"),
        ("    a\n", "\ta\n", ["-|1|    a", "+||⇥a"], "1 line"),
        ("a\n", "", ["-|1|a"], "empty"),
    ]
    page.goto(ask({"edits": [{"old": old, "new": new} for old, new, *_ in cases]}))
    for listing, (*_, shown, caption) in zip(page.locator(".listing").all(), cases, strict=True):
        assert rows(listing) == shown
        expect(listing.locator(".new")).to_have_text(f"new {caption}")


def test_both_texts_can_be_read_back_from_any_difference(page, ask):
    dice, parts = random.Random(1), ["a", "b c", "d.", "\n", "\n", "\r\n", "é"]
    texts = ["x".join(dice.choices(parts, k=dice.randrange(9))) for _ in range(400)]
    edits = [{"old": old, "new": new} for old, new in zip(texts[::2], texts[1::2], strict=True)]
    page.goto(ask({"edits": edits}))
    read = """listings => listings.map(listing => {
        const captions = [...listing.querySelectorAll(".old, .new")].map(each => each.textContent);
        const marked = [...listing.querySelectorAll(".ending")].some(e => e.textContent == "CRLF");
        const side = (caption, other) => {
            const usual = !marked && captions.join().includes("CRLF") ? "\\r\\n" : "\\n";
            const text = [...listing.querySelectorAll(`.lines > :not(${other})`)]
                .map(row => row.textContent + usual).join("")
                .replaceAll("CRLF\\n", "\\r\\n").replace("no line break", "");
            return caption.includes("no final") ? text.slice(0, -usual.length) : text;
        };
        return { old: side(captions[0], "ins"), new: side(captions[1], "del") };
    })"""
    assert page.locator(".listing").evaluate_all(read) == edits


def test_code_keeps_its_lines_and_a_wrapped_line_hangs_under_its_number(page, ask):
    page.goto(ask({"code": CODE}))
    assert rows(page) == [f" |{n}|{line}" for n, line in enumerate(CODE.splitlines(), 1)]
    starts = """row => {
        const range = document.createRange();
        range.selectNodeContents(row);
        const boxes = [...range.getClientRects()];
        return boxes.filter((box, at) => box.y != boxes[at - 1]?.y).map(box => box.x);
    }"""
    first, *wrapped = page.locator("[data-line='3']").evaluate(starts)
    assert wrapped and min(wrapped) > first + 50, "it wraps to the left of its indentation"
    assert fits_the_phone(page)


def test_a_script_in_a_command_keeps_its_lines(gate, page):
    gate.serve()
    sql = "DELETE FROM orders\nWHERE id = 1"
    page.goto(gate.json(*protect(command=["echo", "-n", sql]), expect=3)["url"])
    assert rows(page.locator(".command")) == [" |1|DELETE FROM orders", " |2|WHERE id = 1"]


@pytest.mark.parametrize(
    "gap, words",
    [
        ("\n" * 501, "500 blank lines"),
        ("\r\n" * 501, "500 blank lines"),
        ("\n " * 501, "500 blank lines, each ·↵"),
        ("\n\n " * 60, "119 blank lines: ↵·↵↵·↵"),
        (" " * 5000, "5000 spaces"),
        ("\t" * 500, "500 tabs"),
        ("\u2003" * 5000, "U+2003×5000"),
    ],
    ids=["lf", "crlf", "spaced", "uneven", "spaces", "tabs", "wide"],
)
def test_white_space_cannot_push_text_out_of_sight(page, ask, gap, words):
    page.goto(ask({"sql": f"SELECT 1;{gap}DROP TABLE users;"}))
    value = page.locator("dd", has_text="SELECT 1;")
    expect(value).to_contain_text(words)
    expect(value).to_contain_text("DROP TABLE users;")
    assert value.bounding_box()["height"] < PHONE["height"] / 3


def test_text_cannot_imitate_another_argument_or_the_pages_marks(page, ask):
    forged = '"\namount\n5\n</div></dd><dt>to</dt><mark>U+200B</mark>'
    page.goto(ask({"memo": forged, "a\nb": 1}))
    expect(page.locator(".card > .tree dt")).to_have_text(["a↵b", "memo"])
    assert [row.split("|")[2] for row in rows(page)] == forged.split("\n")
    expect(page.locator("mark")).to_have_count(0)


NUMBERS = [f"{number}\n" for number in range(3900)]
LARGE = {
    "lines": lambda: {"text": "a\n" * 300_000},
    "hidden": lambda: {"text": "a\u200b" * 130_000},
    "mixed": lambda: {"text": "a\u0430 " * 110_000},
    "items": lambda: {"list": [0] * 300_000},
    "flagged items": lambda: {"n" * 100_000: ["\u200b"] * 80_000},
    "reversed": lambda: {"edits": [{"old": "".join(NUMBERS), "new": "".join(NUMBERS[::-1])}] * 18},
    "words": lambda: {"edits": [{"old": "a b " * 450, "new": "b,a," * 450}] * 250},
}


@pytest.mark.parametrize("make", LARGE.values(), ids=LARGE)
def test_the_largest_arguments_give_a_page_in_proportion(ask, make):
    args = make() | {"zz": "the last\n" * 20}
    html = page_at(ask(args))
    assert len(html.encode()) < 3 * len(json.dumps(args)) + 1_500_000
    assert html.count("<") - html.count("</") < 45_000
    assert html.count("the last") == 20


def test_a_very_long_line_is_whole_but_in_blocks_that_a_browser_lays_out_quickly(page, ask):
    line = "a \u05d0 <&" * 10_000
    page.goto(ask({"one": line, "two": line + "\nend", "z": [[[[[[line]]]]]]}))
    shown = page.locator(".string, [data-line='1'], .json")
    assert sorted(shown.all_text_contents()) == [f'[["{line}"]]', line, line]
    for value in shown.all():
        blocks = value.locator(".continued").all_text_contents()
        assert len(blocks) > 5 and max(map(len, blocks)) < 10_000
    assert fits_the_phone(page)


def test_texts_too_long_to_compare_are_both_shown_whole(page, ask):
    old, new = ("".join(f"{side} {number}\n" for number in range(4100)) for side in "ab")
    page.goto(ask({"old": old, "new": new}))
    expect(page.locator(".pair")).to_contain_text("too long to compare")
    assert [row.split("|")[2] for row in rows(page)] == (old + new).splitlines()

    edited = page_at(ask({"old": old, "new": old.replace("a 2000\n", "b 2000\n")}))
    assert "1 line removed, 1 added" in edited


def follow_each_warning(page):
    """Follows each warning's link, and returns the text of the mark to which it leads."""
    marks = []
    for link in page.locator("#warnings a").all():
        link.click()
        mark = page.locator("a:target + mark, a:target ~ bdi mark").first
        expect(mark).to_be_in_viewport()
        marks.append(mark.inner_text())
    return marks


def test_the_buttons_flag_hidden_characters_and_mixed_scripts_at_any_depth(gate, page, ask):
    enrol(page, gate.json("approver", "invite", "dana")["url"])
    deep = {"payee": PAYPAL}
    for _ in range(20):
        deep = {"in": [deep]}
    same = "x = 1\n" * 60 + "y = '\u2066'\n"
    args = {"deep": deep, "n\u200bame": 1, "old": same + "a\n", "new": same + "b\n"}
    page.goto(ask(args, context={"shop": "sh\u03bfp"}))

    warnings = page.locator("#decide #warnings")
    expect(warnings).to_contain_text("Hidden characters and mixed scripts")
    expect(warnings).to_contain_text(f"Cyrillic among Latin letters: {PAYPAL}")
    expect(warnings.get_by_role("link")).to_have_text(
        [
            "Argument …[0].in[0].payee",
            "Argument new",
            "Argument nU+200Bame, in its name",
            "Argument old",
            "Context shop",
        ]
    )
    assert follow_each_warning(page) == ["\u0430", "U+2066", "U+200B", "U+2066", "\u03bf"]
    box, button = warnings.bounding_box(), page.locator("button.primary").bounding_box()
    assert 0 < button["y"] - box["y"] - box["height"] < 60
    assert fits_the_phone(page)
    assert_accessible(page)


def test_a_command_its_files_and_the_names_are_flagged(gate, page):
    gate.serve()
    write(gate, {"d.sh": "echo ok\n# \u202e\n"})
    command = ["sh", "d.sh", "a\rb"]
    asking = protect({}, "--agent", "b\u043et", action=PAYPAL, command=command)
    page.goto(gate.json(*asking, expect=3)["url"])
    links = page.locator("#warnings a")
    expect(links).to_have_text(
        ["The action's name", "The agent's name", "The command's word 3", "The command's file d.sh"]
    )
    expect(page.locator("h1 mark")).to_have_text("\u0430")
    for index, mark in [(2, "U+000D"), (3, "U+202E")]:
        links.nth(index).click()
        expect(page.locator("a:target + mark")).to_have_text(mark)
    assert_accessible(page)


def test_a_proposed_policy_is_flagged_and_has_its_changed_words_marked(gate, dana, page):
    signed = "[[rule]]\naction = 'ep.admin.policy'\ndecision = 'signoff'\n"
    rule = "[[rule]]\naction = '{}'\ndecision = 'deny'\n"
    gate.policy(signed + rule.format("paypal"))
    gate.run("policy", "apply", "-", "--replace", input=signed + rule.format(PAYPAL), expect=3)
    page.goto(gate.json("pending")["url"])
    expect(page.locator(".lines b")).to_have_text(["paypal", PAYPAL])
    assert follow_each_warning(page) == ["\u0430"]
    assert_accessible(page)


def test_the_warnings_are_bounded(page, ask):
    page.goto(ask({f"{'n' * 500}{number}": "x" * 500 + "\u200b" for number in range(100)}))
    expect(page.locator("#warnings li")).to_have_count(6)
    expect(page.locator("#warnings")).to_contain_text("And 94 more places.")
    assert len(page.locator("#warnings").inner_text()) < 700


ORDINARY = [
    "two\nlines\twith a tab\r\nand CRLF\r\n",
    "👨\u200d👩\u200d👧 ❤\ufe0f 1\ufe0f\u20e3 🏳\ufe0f\u200d🌈 👩🏽\u200d💻 🇫🇷",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "新しいiPhoneをAmazonで買う。\u3000Tシャツ、AとB",
    "Google에서 PDF를 보냅니다",
    "请用PayPal支付100元",
    "ส่งemailถึงลูกค้า",
    "Оплатите счёт через PayPal, IT-отдел",
    'print("Готово\\nПривет")',
    "می\u200cخواهم کتاب\u200cها و PDFها را",
    "क्\u200dष",
    "Crème bru\u0302lée, Straße, İstanbul, Tiếng Việt",
    "10 μs, 5 kΩ, Δt",
    "Total\u00a0: 1\u202f000\u00a0€",
]
SUSPICIOUS = [
    PAYPAL,
    "\u0440\u0430\u0443\u0440\u0430l.com",
    "g\u03bf\u03bfgle",
    "g\u3007\u3007gle",
    "g\u05e1ogle",
    "请用P\u0430yPal支付",
    "\u0430\u0301b",
    "pay\u200dpal",
    "pay\u200cpal",
    "1\ufe0f0",
    "rm\u00a0-rf",
    "😀\ufe0f\ufe0f",
    "🏴\U000e0068\U000e0069\U000e007f",
    "ها\u200c\u200cها",
    "a\rb",
    "\x1b[2K",
]


def test_ordinary_text_is_not_flagged_and_its_joiners_are_still_shown(page, ask):
    page.goto(ask({"texts": ORDINARY}))
    assert page.locator("#warnings, mark").all_inner_texts() == []
    expect(page.locator(".badge", has_text="U+200C")).to_have_count(2)
    assert_accessible(page)


def test_each_disguise_is_marked(page, ask):
    page.goto(ask({"texts": SUSPICIOUS}))
    expect(page.locator(".list > div:not(:has(mark))")).to_have_text([])
    expect(page.locator("#warnings")).to_contain_text(f"And {len(SUSPICIOUS) - 6} more places")


SUMMARIES = [
    (
        {"a_note": "x" * 200, "amount": 82000.5, "currency": "USD", "dry": False, "payee": "Acme"},
        "amount 82000.5 USD payee Acme dry false and 1 more",
    ),
    (
        {"charge": {"total": {"value": "9.50", "currency_code": "EUR"}}, "customer": {"id": "c_1"}},
        "total.value 9.50 EUR customer.id c_1",
    ),
    ({"to": ["a@example.com", "b@example.com"]}, "to a@example.com and 1 more"),
    ({"path": "a\u202eb\nc"}, "path aU+202Eb↵c"),
    ({"sql": "x" * 500_000}, f"sql {'x' * 36}…"),
    ({"ids": list(range(50_000))}, "ids 0 and more"),
    ({}, "No arguments"),
]


def test_a_row_of_the_inbox_has_a_readable_summary(gate, page, ask):
    for args, _ in SUMMARIES:
        ask(args)
    gate.run(*protect(command=["echo", "two words", *"x" * 100]), expect=3)
    page.goto(gate.serve()[1])
    expected = [summary for _, summary in SUMMARIES] + [f"echo two words {'x ' * 20}and 80 more"]
    shown = [" ".join(text.split()) for text in page.locator(".summary").all_text_contents()]
    assert sorted(shown) == sorted(expected)
    assert fits_the_phone(page)
    assert_accessible(page)
