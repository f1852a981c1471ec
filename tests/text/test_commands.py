"""Tests of `ep text`.

A `wN` prefix is the number of a weakness in enprot that the test shows ep avoids. Other numbers are
covered in `ep-text/tests`.
"""

import base64
import hashlib
import os
import re
import struct
import zlib

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from harness import EP, program, write
from packages import examples, run
from test_input import as_windows_saves_it

CLEAR = "title\n// <( BEGIN PAYROLL )>\nsalary = 4242\n// <( END PAYROLL )>\nend\n"
BLOCKS = ["a.ept", "PAYROLL", "--password-env", "PW"]
CHEAP = ["--pbkdf", "$argon2$m=8,p=1,t=1"]


@pytest.fixture
def file(gate):
    gate.env |= {"PW": "made up", "XDG_CONFIG_HOME": str(gate.folder / "none")}
    write(gate, {"a.ept": CLEAR})
    return gate.folder / "a.ept"


def encrypt(gate, *more, **options):
    return gate.run("text", "encrypt", *BLOCKS, *CHEAP, *more, **options)


def test_the_manuals_examples(gate, file):
    write(gate, {"secrets.ept": examples("docs/text.md", "text")[0]})
    script = "\n".join(examples("docs/text.md", "sh")[:3])
    env = gate.env | {"PAYROLL_PASSWORD": "made up"}
    run("bash", "-ec", f'ep() {{ "{EP}" "$@"; }}\n{script}', cwd=gate.folder, env=env)
    assert "CHAIN" in (gate.folder / "secrets.ept").read_text() and not gate.home.exists()


def test_the_manuals_capability_policy(gate, file):
    write(gate, {".enprot/policy.toml": examples("docs/text.md", "toml")[0]})
    gate.run("text", "cap-check", "PAYROLL", "decrypt")
    assert "frozen" in gate.run("text", "cap-check", "LEGAL", "encrypt", expect=1).stdout


def test_w4_a_password_is_typed_unseen_or_read_and_never_an_argument(gate, file):
    terminal = gate.terminal("text", "encrypt", *BLOCKS[:2], *CHEAP)
    for prompt in ("Password for", "Again"):
        terminal.expect(prompt)
        terminal.waitnoecho()
        terminal.sendline("made up")
    assert "made up" not in terminal.read() and "4242" not in file.read_text()
    assert "terminal" in gate.run("text", "decrypt", *BLOCKS[:2], expect=2).stderr
    for option in ("--password-env", "--password-file"):
        slip = gate.run("text", "decrypt", *BLOCKS[:2], option, "made up", expect=2)
        assert "made up" not in slip.stderr

    (gate.folder / "pw").write_text("made up\r\n\r\n", "utf-16")
    gate.run("text", "decrypt", *BLOCKS[:2], "--password-file", "PAYROLL=pw")
    assert file.read_text() == CLEAR


def test_what_goes_wrong_is_named_and_leaves_the_file_as_it_was(gate, file):
    encrypt(gate)
    sound = file.read_bytes()
    for content, word, password, status, cause in [
        (sound, "PAYROLL", "wrong", 1, "line 2: the password is wrong"),
        (sound, "PAYROL", "made up", 2, "no block in reach"),
        (sound.replace(b"DATA ", b"DATA AAAA"), "PAYROLL", "made up", 1, "damaged"),
        (sound.replace(b")>\n// <( DATA", b")>\n\n// <( DATA"), "PAYROLL", "", 2, "blank line"),
        (sound.decode().encode("utf-16"), "PAYROLL", "made up", 2, "UTF-16"),
        (sound + b"// <( salary 4242 )>\n", "PAYROLL", "made up", 2, "line 6: its keyword"),
    ]:
        file.write_bytes(content)
        line, env = ["text", "decrypt", "a.ept", word, *BLOCKS[2:]], gate.env | {"PW": password}
        said = gate.run(*line, expect=status, env=env).stderr
        assert cause in said and "4242" not in said and file.read_bytes() == content


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_w14_a_kill_or_a_full_disk_at_any_step_leaves_the_old_file_or_the_new(gate, file, fault):
    file.write_text(clear := CLEAR * 300)
    encrypt(gate)
    sealed, seen = file.read_text(), set()
    for calls in ("write", "fsync", "linkat", "renameat,renameat2"):
        for step in range(1, 100):
            file.write_text(sealed)
            inject = f"inject={calls}:{fault}:when={step}"
            gate.prefix = [program("strace"), "-o", "trace", "-e", f"trace={calls}", "-e", inject]
            done = gate.run("--json", "text", "decrypt", *BLOCKS, expect=None)
            assert file.read_text() in ((clear,) if done.returncode == 0 else (clear, sealed))
            if not re.search("INJECTED|SIGKILL", (gate.folder / "trace").read_text()):
                break
            seen.add(file.read_text() == clear)
            # A temporary file remains only after a kill between linking it and renaming it.
            others = set(gate.folder.iterdir()) - {file, gate.folder / "trace"}
            assert not others or (fault, calls) == ("signal=KILL", "renameat,renameat2")
    assert seen == {False, True}


def test_w14_a_file_keeps_its_mode_and_a_change_made_meanwhile(gate, file):
    file.chmod(0o640)
    terminal = gate.terminal("text", "encrypt", *BLOCKS[:2], *CHEAP)
    for prompt in ("Password for", "Again"):
        terminal.expect(prompt)
        file.write_text(edited := CLEAR.replace("title", "TITLE"))
        terminal.waitnoecho()
        terminal.sendline("made up")
    assert "file_changed" in terminal.read() and file.read_text() == edited

    os.link(file, gate.folder / "twin")
    assert "hard link" in encrypt(gate, expect=2).stderr
    (gate.folder / "twin").unlink()
    encrypt(gate)
    assert file.stat().st_mode & 0o777 == 0o640


def test_a_file_keeps_its_access_list(gate, file):
    entries = [(1, 6, -1), (2, 6, 12345), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr(file, "system.posix_acl_access", acl)
    encrypt(gate)
    assert os.getxattr(file, "system.posix_acl_access") == acl


def test_w16_a_compressed_block_opens_and_a_bomb_does_not(gate, file):
    def compressed(text):
        key = hashlib.pbkdf2_hmac("sha256", b"made up", b"salt", 1, 64)
        data = base64.b64encode(AESSIV(key).encrypt(zlib.compress(text, 1), [b""])).decode()
        head = "ENCRYPTED PAYROLL compress:zlib pbkdf:$pbkdf2-sha256$i=1$c2FsdA"
        file.write_text(f"// <( {head} )>\n// <( DATA {data} )>\n// <( END PAYROLL )>\n")

    compressed(b"salary = 4242")
    gate.run("text", "decrypt", *BLOCKS)
    assert file.read_text() in CLEAR
    compressed(bytes(129 << 20))
    assert "128 MiB" in gate.run("text", "decrypt", *BLOCKS, expect=2).stderr


def test_w19_it_warns_before_it_breaks_an_anchor_and_lists_nested_blocks(gate, file):
    file.write_text(f"// <( BEGIN OUTER )>\n{CLEAR}// <( END OUTER )>\n")
    nested = gate.json("text", "inspect", "a.ept")["nested_blocks"]
    assert nested == [{"kind": "begin", "word": "PAYROLL", "line": 3, "depth": 1}]
    gate.run("text", "keygen", "k")
    anchor = ["text", "anchor", "a.ept", "--key", "k.priv.pem"]
    check = ["text", "verify-chain", "a.ept", "--trust-root", "k.pub.pem"]
    gate.run(*anchor)
    gate.terminal("text", "decrypt", *BLOCKS[:2]).expect("(?s)break 1 anchor.*in clear.*Password")
    encrypt(gate)
    assert "line 8: the text above" in gate.run(*check, expect=1).stdout
    assert "restart the chain" in gate.run(*anchor, expect=2).stderr
    gate.run(*anchor, "--restart")
    gate.run(*check)
    assert "exists" in gate.run("text", "keygen", "k", expect=2).stderr
    assert (gate.folder / "k.priv.pem").stat().st_mode & 0o777 == 0o600


def test_nothing_hides_from_a_check(gate, file):
    gate.run("text", "keygen", "k")
    gate.run("text", "anchor", "a.ept", "--key", "k.priv.pem")
    anchored = file.read_bytes()
    for addition in (b"run() ", b"\rx:run() "):
        file.write_bytes(anchored.replace(b"CHAIN ", b"CHAIN " + addition))
        gate.run("text", "verify-chain", "a.ept", "--trust-root", "k.pub.pem", expect=1)
    file.write_text("# <( IMMUTABLE A sha256=00 )>\nchanged\n# <( MUTABLE A )>\n")
    assert "language" in gate.run("text", "verify", "a.ept", expect=1).stdout


def test_a_project_cannot_use_or_loosen_the_users_settings(gate, file):
    gate.run("text", "keygen", "k")
    users, own = "none/enprot/config.toml", "fips = false\n[chain]\nauto_anchor = true"
    write(gate, {users: f"[chain]\nsigner = '{gate.folder}/k.priv.pem'", ".enprot.toml": own})
    encrypt(gate)
    assert "CHAIN" not in file.read_text()
    write(gate, {users: "fips = true", ".enprot.toml": "fips = false", "a.ept": CLEAR})
    assert "nist" in encrypt(gate, expect=1).stderr


def test_enprots_settings_apply(gate, file):
    gate.run("text", "keygen", "k", "--alg", "composite-ed25519-mldsa")
    settings = "lang = 'python'\ncasdir = 'blobs'\nfips = true\nlocale = 'en'\n"
    settings += "[chain]\nauto_anchor = true\nsigner = 'k.priv.pem'\n"
    write(gate, {".enprot.toml": settings, "a.ept": CLEAR.replace("//", "#")})
    as_windows_saves_it(gate.folder / ".enprot.toml", "utf-16-le")
    assert "nist" in encrypt(gate, expect=1).stderr
    gate.run("text", "encrypt", *BLOCKS, "--pbkdf", "$pbkdf2-sha512$i=1000")
    (blob,) = (gate.folder / "blobs").iterdir()
    assert f"# <( ENCRYPTED PAYROLL {blob.name} cipher:aes-256-gcm$iv=" in file.read_text()
    assert "mut:encrypt+PAYROLL" in file.read_text()
    gate.run("text", "verify-chain", "a.ept", "--trust-root", "k.pub.pem")
    blob.write_bytes(b"x")
    assert "damaged" in gate.run("text", "verify", "a.ept", expect=1).stdout
    write(gate, {".enprot.toml": "\ncasdri = 'x'"})
    assert "line 2: unknown field" in encrypt(gate, expect=2).stderr


def test_storing_fetching_and_a_recipient(gate, file):
    gate.run("text", "store", *BLOCKS[:2])
    (blob,) = (gate.folder / "cas").iterdir()
    assert (blob.read_text(), "4242" in file.read_text()) == ("salary = 4242\n", False)
    gate.run("text", "fetch", *BLOCKS[:2])
    assert blob.name in encrypt(gate, expect=2).stderr
    blob.unlink()

    fingerprint = gate.json("text", "keygen", "r", "--alg", "mlkem")["fingerprint"]
    line = ["text", "encrypt", *BLOCKS[:2], "--recipient", "r.pub.pem"]
    entry = "[[word]]\nname = 'PAYROLL'\nrequired_capability = 'Reader'\naccepted_recipients = "
    write(gate, {".enprot/policy.toml": entry + "['ml-kem:00']"})
    assert "accepted_recipients" in gate.run(*line, expect=1).stderr
    for kind in ("ml-kem", "mlkem"):
        write(gate, {".enprot/policy.toml": entry + f"['{kind}:{fingerprint}']"})
        gate.run(*line)
        gate.run("text", "decrypt", *BLOCKS[:2], "--key", "r.priv.pem")
        assert file.read_text() == CLEAR


def test_no_link_or_setting_in_a_project_leads_out_of_it(gate, file):
    write(gate, {"p/a.ept": CLEAR, "p/.enprot.toml": "casdir = '../out'"})
    (gate.folder / "p/link.ept").symlink_to(file)
    inside = {"cwd": gate.folder / "p", "expect": 1}
    assert "outside the project" in encrypt(gate, **inside).stderr
    assert "symlink" in gate.run("text", "encrypt", "link.ept", *BLOCKS[1:], **inside).stderr
    assert file.read_text() == CLEAR and not (gate.folder / "out").exists()
