"""Tests that encryption leaves no marked text in clear, hides equal secrets, and loses no key."""

import base64
import hashlib
import json
import re
import shutil

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCMSIV
from harness import write

PASSWORD = ["--password-env", "PW"]
CHEAP = ["--pbkdf", "$pbkdf2-sha256$i=1"]


def block(word="PAY", before=""):
    return f"{before}// <( BEGIN {word} )>\nsalary = 4242\n{before}// <( END {word} )>\n"


@pytest.fixture
def file(gate):
    gate.env |= {"PW": "made up", "XDG_CONFIG_HOME": str(gate.folder / "none")}
    write(gate, {"a.ept": block()})
    return gate.folder / "a.ept"


@pytest.fixture
def escrowed(gate, file):
    """A file encrypted with the recovery key `r`. A second key, `other`, is also generated."""
    for name in ("r", "other"):
        gate.run("text", "keygen", name, "--alg", "mlkem")
    encrypt(gate, "--recovery-key", "r.pub.pem")
    return file


def encrypt(gate, *more, **options):
    return gate.run("text", "encrypt", "a.ept", "PAY", *PASSWORD, *CHEAP, *more, **options)


def decrypt(gate, key=None, **options):
    secret = ["--key", f"{key}.priv.pem"] if key else PASSWORD
    return gate.run("text", "decrypt", "a.ept", "PAY", *secret, **options)


def test_equal_secrets_differ_by_default_and_open_as_the_format_says(gate, file):
    file.write_text(block() * 2)
    encrypt(gate)
    header = r"cipher:aes-256-gcm-siv\$iv=(\S+) pbkdf:\S+\$(\S+) \)>\n// <\( DATA (\S+)"
    blocks = [list(map(base64.b64decode, each)) for each in re.findall(header, file.read_text())]
    assert len({data for _, _, data in blocks}) == 2
    for nonce, salt, data in blocks:
        key = hashlib.pbkdf2_hmac("sha256", b"made up", salt, 1, 32)
        assert AESGCMSIV(key).decrypt(nonce, data, None) == b"salary = 4242\n"


@pytest.mark.parametrize(
    "missed",
    [
        block("pay"),
        block("Pay"),
        block("PAY\u200b"),
        block("\uff30\uff21\uff39"),
        block('"PAY"'),
        block("PAY,OTHER"),
        block("OUTER").replace("salary = 4242\n", block("pay")),
        block(before="run(); "),
        block("pay", before="run(); "),
        block(before="diff <(ls) "),
        block(before="\ufeffx\r"),
        "x = 4242 # <(begin PAY)>\n",
        "x = 4242 /* <( BEGIN PAY */\n",
        "x = 4242; // <( END PAY )>\n",
        *(
            f"{marker}\n4242\n"
            for marker in (
                "# <( BEGIN_PAY )>",
                "# <( PAY BEGIN )>",
                "# <( BEGN PAY )>",
                "# <( BEGIN PYA )>",
                "// < ( BEGIN PAY ) >",
                "// (< BEGIN PAY >)",
                "// <BEGIN PAY>",
                "x; /* <begin pay> */",
                "// [[ BEGIN: PAY ]]",
                "// BEGIN PAY",
            )
        ),
        *map(block, ["PYA", "PAYY", "PA", "P4Y", "P\u0410Y"]),
        "// <( CONFLICT PAY )>\n// <( OURS )>\n4242\n// <( THEIRS )>\n// <( END PAY )>\n",
        f"// <( STORED pay {'0' * 64} )>\n",
    ],
)
def test_a_block_that_was_meant_to_be_encrypted_never_stays_in_clear(gate, file, missed):
    file.write_bytes(content := (block() + missed).encode())
    said = encrypt(gate, expect=2).stderr
    assert re.search(r"line [45]: text would stay in clear", said) and "4242" not in said
    assert file.read_bytes() == content


def test_a_marker_after_code_is_found_under_any_separators(gate, file):
    file.write_text("/*[ BEGIN PAY ]*/\n1\n/*[ END PAY ]*/\nx; /*[BEGIN PAY]*/\n")
    assert "line 4" in encrypt(gate, "--separators", "/*[", "]*/", expect=2).stderr


def test_other_words_and_markers_inside_a_block_stop_nothing(gate, file):
    inner = block("pay") + block(before="run(); ")
    others = block("PAYROLL", before="run(); ") + block("PAYROLL") + "-----BEGIN PAY-----\n"
    file.write_text(block().replace("salary = 4242\n", inner) + others)
    encrypt(gate)
    assert file.read_text().endswith(others) and file.read_text().count("4242") == 2
    file.write_text(block() + block("pay"))
    gate.run("text", "encrypt", "a.ept", "PAY", "pay", *PASSWORD, *CHEAP)
    assert "4242" not in file.read_text()


def test_other_words_and_code_are_no_near_misses_and_what_stays_in_clear_is_listed(gate, file):
    code = "Vec<BeginPay> x = i < end_pay;\nbegin_pay();\n// We begin pay runs here\nBEGIN PAY;\n"
    outer = block().replace("salary = 4242\n", block("INNER"))
    file.write_text(outer + code + "".join(map(block, ["PAY2", "PAY_B", "TAX"])))
    assert 'Still in clear: "PAY2", "PAY_B", "TAX".' in encrypt(gate).stderr
    done = gate.json("text", "encrypt", "a.ept", "PAY2", *PASSWORD, *CHEAP)
    assert done["still_clear"] == ["PAY_B", "TAX"]
    file.write_text(block() + block("DAY"))
    done = gate.run("text", "encrypt", "a.ept", "PAY", "DAY", *PASSWORD, *CHEAP)
    assert "Still in clear" not in done.stderr
    decrypt(gate)
    file.write_text(file.read_text() + block("DAY"))
    assert 'Still in clear: "DAY".' in encrypt(gate).stderr


@pytest.mark.parametrize(("name", "word"), [("a.ept", "SALARY"), ("b.ept", "PAY")])
@pytest.mark.parametrize("remedy", ["rename the list", "name the key", "drop it"])
def test_renaming_a_word_or_the_file_loses_no_key(gate, escrowed, name, word, remedy):
    def run(command, *more, **options):
        return gate.run("text", command, name, word, *more, **options)

    assert 'Wrote "a.ept.ep-keys"' in decrypt(gate).stderr
    escrowed.rename(gate.folder / name).write_text(block(word))
    for more in ([], ["--recovery-key", "other.pub.pem"]):
        said = run("encrypt", *PASSWORD, *CHEAP, *more, expect=2).stderr
        assert "a.ept.ep-keys" in said and "--drop-keys" in said
    if remedy == "rename the list":
        keys = (gate.folder / "a.ept.ep-keys").rename(gate.folder / f"{name}.ep-keys")
        keys.write_text(keys.read_text().replace("\nPAY ", f"\n{word} "))
    more = {"name the key": ["--recovery-key", "r.pub.pem"], "drop it": ["--drop-keys"]}
    run("encrypt", *PASSWORD, *CHEAP, *more.get(remedy, []))
    assert not (gate.folder / f"{name}.ep-keys").exists()
    if remedy == "drop it":
        assert "not one of this block's" in run("decrypt", "--key", "r.priv.pem", expect=2).stderr
        assert "Wrote" not in run("decrypt", *PASSWORD).stderr
    else:
        wrong = run("decrypt", "--key", "other.priv.pem", expect=1)
        assert "not one of this block's" in wrong.stderr
        run("decrypt", "--key", "r.priv.pem")
        run("encrypt", *PASSWORD, *CHEAP)
        run("decrypt", "--key", "r.priv.pem")


def test_another_files_list_stops_nothing(gate, escrowed):
    decrypt(gate)
    write(gate, {"b.ept": block(), "c.ept": block("TAX"), "gone.ep-keys": "my notes\n"})
    gate.run("text", "encrypt", "b.ept", "PAY", *PASSWORD, *CHEAP)
    escrowed.unlink()
    gate.run("text", "encrypt", "c.ept", "TAX", *PASSWORD, *CHEAP)


def test_the_recovery_key_outlasts_decrypting_editing_and_encrypting(gate, escrowed):
    (gate.folder / "r.pub.pem").unlink()
    expected = block()
    for key in (None, "r", None):
        decrypt(gate, key)
        assert escrowed.read_text() == expected
        escrowed.write_text(expected := expected.replace("4242", "42421") + block())
        assert "keeps the recovery keys" in encrypt(gate).stderr
        assert "4242" not in escrowed.read_text()
        assert not (gate.folder / "a.ept.ep-keys").exists()
    (elsewhere := gate.folder / "elsewhere").mkdir()
    gate.run("text", "decrypt", "../a.ept", "PAY", *PASSWORD, cwd=elsewhere)
    encrypt(gate, "--store")
    decrypt(gate, "r")
    assert escrowed.read_text() == expected


def test_a_recovery_key_that_cannot_be_kept_is_named_again_or_dropped_on_purpose(gate, escrowed):
    decrypt(gate, "r")
    for more in (["--recovery-key", "other.pub.pem"], ["--cipher", "aes-256-siv"]):
        assert "--drop-keys" in encrypt(gate, *more, expect=2).stderr
    gate.env["PW"] = "a new one"
    assert "the password is another" in encrypt(gate, expect=2).stderr
    assert escrowed.read_text() == block()
    encrypt(gate, "--recovery-key", "r.pub.pem")
    decrypt(gate, "r")

    encrypt(gate, "--drop-keys", "--recovery-key", "other.pub.pem")
    decrypt(gate, "r", expect=1)
    decrypt(gate, "other")
    encrypt(gate, "--drop-keys")
    decrypt(gate)
    encrypt(gate)
    assert "recovery" not in escrowed.read_text()


def test_a_recipient_is_not_lost_either(gate, escrowed):
    decrypt(gate)
    gate.run("text", "encrypt", "a.ept", "PAY", "--recipient", "other.pub.pem", "--drop-keys")
    decrypt(gate, "other")
    assert "recipient" in encrypt(gate, expect=2).stderr


def test_a_key_that_is_only_written_into_a_blocks_fields_gains_nothing(gate, escrowed):
    own, planted = (
        hashlib.sha3_256((gate.folder / f"{name}.pub.pem").read_bytes()).hexdigest()
        for name in ("r", "other")
    )
    escrowed.write_text(escrowed.read_text().replace(own, planted))
    decrypt(gate)
    encrypt(gate)
    decrypt(gate, "other", expect=1)
    decrypt(gate, "r")


def test_a_damaged_list_of_keys_stops_both_commands_and_is_not_overwritten(gate, escrowed):
    write(gate, {"a.ept.ep-keys": "my notes\n"})
    for command in (decrypt, encrypt):
        assert "a.ept.ep-keys: it is damaged" in command(gate, expect=2).stderr
    assert (gate.folder / "a.ept.ep-keys").read_text() == "my notes\n"


def test_the_recovery_key_of_a_file_that_enprot_wrote_is_kept(gate, file, shared):
    vectors = shared / "vectors/ept"
    cases = json.loads((vectors / "index.json").read_text())["cases"]
    opened = [case for case in cases if case["op"] == "decrypt" and case["expect"]["ok"]]
    by_key = next(
        case
        for case in opened
        if case.get("key_file")
        and "cipher:aes-256-gcm" in (text := (vectors / case["file"]).read_text())
        if "pw-wrap" in text
    )
    by_password = next(c for c in opened if c["file"] == by_key["file"] and c.get("passwords"))
    ((word, gate.env["PW"]),) = by_password["passwords"].items()
    shutil.copyfile(vectors / by_key["file"], file)
    gate.run("text", "decrypt", "a.ept", word, *PASSWORD)
    gate.run("text", "encrypt", "a.ept", word, *PASSWORD, *CHEAP)
    gate.run("text", "decrypt", "a.ept", word, "--key", vectors / by_key["key_file"])
    assert file.read_text() == (vectors / by_key["expect"]["output"]).read_text()
