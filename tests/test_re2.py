"""Tests that `matches` in a policy condition gives the same answers as RE2."""

import json
import random

import pytest
import re2
from harness import write

# Under this policy a match is allowed, a non-match needs a person, and an invalid pattern is
# denied.
THREE_WAYS = """
[[rule]]
action = "try"
when = "args.text.matches(args.pattern)"
decision = "allow"

[[rule]]
action = "try"
when = "type(args.text.matches(args.pattern)) != bool"
decision = "deny"
"""
KNOWN = [
    (r"\b\d{16}\b", "卡号4000000000000002是"),
    (r"\d", "٣"),
    (r"^\w+$", "é"),
    (r"\s", "\u00a0"),
    (r"\s", "\v"),
    (r"a\>b", "a>b"),
    (r"\<", "a"),
    (r"[;&&|]", "a; b"),
    (r"[a--b]", "-"),
    (r"[a~~b]", "~"),
    (r"[[a]", "["),
    (r"^[\w.-]{1,255}$", "report-2.txt"),
    (r"^\pL{1,255}$", "été"),
    (r"a{,2}", "a{,2}"),
    (r"a{1001}", "a"),
    (r"(a{100}){11}", "a"),
    (r"\Qa.b\E+", "a.bb"),
    (r"(?i)k", "\u212a"),
    (r"(?i)\W", "\u212a"),
    (r"(?x) a", "a"),
    (r"a$", "a\n"),
    (r"\pN", "٣"),
    (r"\p{Han}\p{^Greek}", "卡a"),
    (r"\p{Zl}", "\u2028"),
    (r"\p{greek}", "α"),
    (r"\p{Letter}", "a"),
    (r"^\C\C$", "é"),
    (r"\B", "aéa"),
    (r"\101\x41\x{41}", "AAA"),
    (r"[\x{D7FF}-\x{D900}]", "\ud7ff"),
    (r"(?P<n>a)(?<m>b)", "ab"),
]
PIECES = r"""
a b K s é 卡 0 7 _ - . .* ^ $ | ( ) (a|b) (?: (?i) (?s) (?m) (?-i) (?i: (?P<n> (?= [ ] [^ [a-c]
[^a] [:alpha:] [[:^space:]] && -- * + ? *? {2} {1,3} {2,} {0} {,2} { } , \d \D \w \W \s \S \b \B
\A \z \Z \n \. \- \> \_ \\ \ \Q \E \pL \PL \p{Lu} \x41 \x{e9} \07 \1 \e \C
"""
LETTERS = "aabbABKks\u212aſéÉ卡07٣_-. \n\\{}[]&>,"


def expected(pattern, text):
    options = re2.Options()
    options.log_errors = False
    try:
        return (
            "allow" if re2.compile(pattern.encode(), options).search(text.encode()) else "signoff"
        )
    except re2.error:
        return "deny"


def random_cases(count):
    choose = random.Random(0)
    for _ in range(count):
        pattern = "".join(choose.choices(PIECES.split(), k=choose.randint(1, 5)))
        yield pattern, "".join(choose.choices(LETTERS, k=choose.randint(0, 6)))


def test_known_differences_and_random_patterns(gate, count=4000):
    cases = [
        {"action": "try", "params": {"pattern": pattern, "text": text}}
        | {"expect": expected(pattern, text)}
        for pattern, text in [*KNOWN, *random_cases(count)]
    ]
    assert {case["expect"] for case in cases} == {"allow", "signoff", "deny"}
    write(gate, {"policy": THREE_WAYS, "cases": "\n".join(map(json.dumps, cases))})
    results = gate.lines("policy", "test", "--cases", "cases", "--policy", "policy", expect=None)
    pairs = zip(cases, results, strict=True)
    assert [case for case, result in pairs if not result["passed"]] == []


@pytest.mark.parametrize(("pattern", "text"), KNOWN)
def test_a_constant_pattern_is_compiled_when_the_policy_is_read(gate, pattern, text):
    when = json.dumps(f"args.matches(r'{pattern}')", ensure_ascii=False)
    write(gate, {"policy": f"[[rule]]\naction = 'try'\ndecision = 'allow'\nwhen = {when}"})
    line = ["policy", "test", "try", "--params", json.dumps(text), "--policy", "policy"]
    answer, right = gate.json(*line, expect=None), expected(pattern, text)
    if right == "deny":
        assert "line 4, column 8: the pattern" in answer["message"]
    else:
        assert answer["decision"] == right


def test_a_deep_pattern_is_refused_and_does_not_overflow_a_servers_stack(gate, server):
    gate.policy(THREE_WAYS)
    key = server.key("bot")
    for pattern, status in [
        ("(b|" * 50 + "a" + "c?)+" * 49 + ")", "approved"),
        ("(" * 51 + "a" + ")" * 51, "denied"),
        ("a" + "(?i)+" * 800, "denied"),
    ]:
        action = {"name": "try", "args": {"pattern": pattern, "text": "a"}}
        assert server.call("/api/ep/v1/requests", {"action": action}, key)[1]["status"] == status
