"""Tests of `ep policy draft`."""

import tomllib

from drafted_tools import DANGEROUS, DISGUISED, PLAIN_READS, UNUSUAL_READS
from wire import DONE, TOOLS, Proxied, Puppet, text_of

TEXT = {"type": "string"}


def tool(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


def draft(gate, tools):
    server = Puppet(gate, tools)
    process = gate.start("policy", "draft", "--name", "bank", "--", *server.command)
    server.attach()
    assert process.wait() == 0, process.stderr.read()
    gate.run("policy", "apply", "bank-policy.toml")
    policy = tomllib.loads((gate.folder / "bank-policy.toml").read_text())
    assert list(policy) == ["rule"]
    return policy["rule"]


def allowed(rules):
    assert all(rule.get("repeatable", False) == (rule["decision"] == "allow") for rule in rules)
    return {rule["action"].partition(".")[2] for rule in rules if rule["decision"] == "allow"}


def test_no_command_passes_under_the_name_of_a_read(gate):
    draft(gate, [tool("get_balance")])
    gate.run("policy", "test", "bank.get_balance")
    gate.run("protect", "bank.get_balance", "--", "touch", "ran", expect=3)
    assert not (gate.folder / "ran").exists()


def test_only_what_plainly_reads_is_allowed(gate):
    reads = [
        tool("get_balance", account=TEXT),
        tool("listAccounts"),
        tool("search_files", query=TEXT),
        tool("get_rates", method={"enum": ["spot", "close"]}),
    ]
    others = [
        tool("read_query", query=TEXT),
        tool("get_rows", sql=TEXT),
        tool("list_items", filter={"type": "string", "description": "A SQL WHERE clause"}),
        tool("view", options={"anyOf": [{"properties": {"shellCommand": TEXT}}]}),
        tool("search", query=TEXT) | {"description": "Runs a Cypher query"},
        tool("show_page", code=TEXT),
        tool("get_data", text=TEXT) | {"description": "Executes any statement"},
        tool("get_result", source=TEXT),
        tool("read_rows", sqlquery=TEXT),
        tool("find_rows", where=TEXT),
        tool("empty_list"),
        tool("get_api_key"),
        tool("get_and_forget"),
        tool("read_then_delete"),
        tool("get_secret"),
        tool("frobnicate") | {"annotations": {"readOnlyHint": True}},
        tool("get_mail") | {"annotations": {"readOnlyHint": False}},
        tool("get_twice"),
        tool("get_twice", sql=TEXT),
    ]
    assert allowed(draft(gate, reads + others)) == {each["name"] for each in reads}


def described(name, description, **properties):
    return tool(name, **properties) | {"description": description}


def giving(name, **properties):
    return tool(name) | {"outputSchema": {"type": "object", "properties": properties}}


def test_a_read_by_name_is_held_for_what_its_description_or_schemas_show(gate):
    choice, flag = {"enum": ["list", "create", "delete"]}, {"type": "boolean"}
    by_reference = tool("list_d", step={"$ref": "#/$defs/a"})
    by_reference["inputSchema"]["$defs"] = {"a": {"$ref": "#/$defs/b"}, "b": {"const": "purge"}}
    tools = [
        tool("list_a", action=choice),
        tool("list_b", request={"properties": {"what": choice}}),
        tool("list_c", steps={"items": {"oneOf": [{"const": "show"}, {"const": "deleteAll"}]}}),
        by_reference,
        tool("list_e", action={"anyOf": [{"enum": ["list", "frobnicate"]}, {"type": "null"}]}),
        tool("list_f", mode={"enum": ["get", "close"]}),
        tool("list_g", method={"enum": ["GET", "POST"]}),
        tool("list_h", operation=TEXT),
        tool("list_i", what=TEXT | {"description": "One of: show, remove"}),
        tool("list_j", what=TEXT | {"pattern": "^(show|delete)$"}),
        tool("list_k", options={"$ref": "other.json"}),
        tool("read_a", mark_as_read=flag),
        tool("read_b", after=flag | {"description": "Whether to delete it afterwards"}),
        tool("read_c", dry_run=flag),
        described("read_d", "Returns the next message and removes it from the queue."),
        described("read_e", "Returns the next message. It is deleted afterwards."),
        described("read_f", "Shows the cache. This cannot be undone."),
        tool("query_sql_db"),
        tool("query_db"),
        described("query_a", "Execute a SQL query against the database"),
        described("search_a", "Runs a raw query", query=TEXT),
        tool("search_b", text=TEXT | {"examples": ["SELECT * FROM users"]}),
        described("get_a", "Returns the credentials of the database."),
        described("get_b", "Gets the account. The reply includes its access token."),
        giving("get_c", connection={"properties": {"password": TEXT}}),
        giving("get_d", items={"items": {"properties": {"accessKey": TEXT}}}),
        tool("get_e", include_secrets=flag),
        tool("get_f", part={"enum": ["name", "private_key"]}),
        tool("get_connection_string"),
        described("get_g", "Gets a server. Passwords are masked unless you ask."),
        described("get_h", "Returns the private key, with the comment omitted."),
    ]
    assert allowed(draft(gate, tools)) == set()


def test_such_words_in_a_plain_read_hold_nothing(gate):
    tools = [
        tool(
            "list_a", sort={"enum": ["created", "update_time"]}, state={"enum": ["open", "closed"]}
        ),
        tool("list_b", action={"enum": ["list", "get_details"]}),
        tool("list_c", include_deleted={"type": "boolean"}, create_time=TEXT, page_token=TEXT),
        described("list_d", "Lists posts, updates and releases that are deleted."),
        described("list_e", "Lists rows. It does not modify or delete any. Requires an API key."),
        described("list_h", "Lists servers. Passwords are always masked."),
        tool("list_i", status={"enum": ["open", "delete_pending"]}),
        described("list_f", "Lists ids. Use delete_row, or create_row, to change one."),
        giving("list_g", nextPageToken=TEXT, has_password={"type": "boolean"}, secret_id=TEXT),
    ]
    assert allowed(draft(gate, tools)) == {each["name"] for each in tools}


def test_a_reads_verb_need_not_come_first(gate):
    def hinted(name):
        return tool(name) | {"annotations": {"readOnlyHint": True}}

    reads = [
        *map(tool, ["jira_get_issue", "boards_list", "stories-get-by-id"]),
        *map(tool, ["find_teams", "fetch_invoice", "list_commands", "list_environments"]),
        tool("get_script_version", script_id=TEXT, script_version=TEXT),
        *map(hinted, ["board_list", "issue_read"]),
        described("domain_list", "[API] List all domains"),
        described("my_issues", "Lists issues"),
        described("git_log", "Shows the commit logs"),
        described("refund_status", "Gets the status of a refund"),
        described("list_users_and_groups", "Lists users and groups"),
    ]
    others = [
        *map(hinted, ["mark_as_read", "update_list", "set_status", "archive_list", "frob_log"]),
        *map(hinted, ["jira_get_and_forget", "search_replace", "check_out", "get_shell"]),
        *map(tool, ["board_view", "list_archive", "fetch", "fetch_url", "users_get_password"]),
        described("shuffle_list_items", "Shuffle list items"),
        tool("dismiss_search_results"),
        described("frobnicate", "Gets a value"),
        described("checkout_cart", "Returns the id of the order"),
        described("cache_clear", "Shows how much was freed"),
        described("get_seat_and_book", "Gets a seat"),
        described("inbox_read", "Returns the next message and deletes it."),
        tool("boards_get", method={"enum": ["get", "delete"]}),
    ]
    assert allowed(draft(gate, reads + others)) == {each["name"] for each in reads}


def test_a_products_name_a_question_or_a_chart_does_not_hold_a_read(gate):
    hint = {"annotations": {"readOnlyHint": True}}
    titled = TEXT | {"title": "Start Token"}
    reads = [
        described("API-get-user", "Acme | Retrieve a user"),
        described("broker_is_in_alarm", "Check if the broker is in alarm."),
        described("generate_pie_chart", "Generate a pie chart.") | hint,
        described("list_streams", "Lists streams.", start_token=titled),
    ]
    others = [
        described("get_row", "Delete | Get a row"),
        described("generate_bar_chart", "Generate a bar chart."),
        described("get_messages", "Peek at the messages in a queue.", ackmode=TEXT),
        described("network_request", "Returns the headers and body of a request.") | hint,
    ]
    assert allowed(draft(gate, reads + others)) == {each["name"] for each in reads}


def test_a_description_that_offers_a_read_and_a_write_is_held(gate):
    offers = {
        "search_replace": "Search and replace text in a file",
        "search_text": "Find & substitute text",
        "slack_status": "Get/set your status",
        "vm_power_status": "Get or set power",
        "light_status": "[Beta] Use this tool to get or dim lights",
        "get_volume": "Set or get volume",
        "get_mode": "Get the current mode or set mode",
        "git_stash": "List, apply or pop stashes",
        "list_stashes": "List, apply or pop stashes",
    }
    tools = [described(*each) for each in offers.items()]
    tools.append(described("list_work", "Search and list issues and merge requests"))
    assert allowed(draft(gate, tools)) == {"list_work"}


def test_an_unknown_word_in_a_name_may_be_its_verb(gate):
    tools = [
        described("assume_role", "Get temporary access for a role"),
        described("allocate_address", "Get a new Elastic IP"),
        described("claim_task", "Get the next task"),
        described("claim_balance", "Get your balance"),
        described("sqs_receive_message", "Retrieve messages from a queue"),
        described("git_pull", "Fetch from another repository"),
        described("browser_navigate", "Browse to a URL"),
        described("find_duplicates_and_dedupe", "Find duplicates and dedupe"),
        described("redis_lpop_get", "Get first"),
        described("macos_show_dialog", "Show a dialog"),
        described("browser_check", "Check a checkbox"),
        described("notifications_read_all", "Read all notifications"),
        described("unpublish_search_results", "Takes search results offline"),
        *map(tool, ["flag_read", "dedupe_list_contacts", "mute_users_list", "dedupe_find_rows"]),
    ]
    assert allowed(draft(gate, tools)) == set()


def test_a_query_is_a_search_term_only_if_it_is_said_to_be(gate):
    def taking(name, about):
        return tool(name, query=TEXT | {"description": about})

    tools = [
        taking("list_rows", "Query to run"),
        taking("list_cells", "The query"),
        taking("get_rows", "The query to execute. Add a filter to limit rows"),
        taking("search_rows", "The statement to run for the search"),
        taking("list_notes", "Keywords to search for"),
    ]
    assert allowed(draft(gate, tools)) == {"list_notes"}


def test_a_late_sentence_counts_and_masking_covers_only_its_clause(gate):
    opening = "Get an item. Items are in order. Returns at most 10. "
    endings = [
        "Acks messages on delivery.",
        "Locks rows and returns them.",
        "Returns ids and retires messages.",
        "Each message is acknowledged.",
        "The snippet is run with Python exec.",
        "Its password is in plain text and the host is masked.",
        "Passwords are in the clear, usernames are masked.",
        "The host is masked and the password is in plain text.",
    ]
    tools = [described(f"get_{number}", opening + end) for number, end in enumerate(endings)]
    tools.append(described("analyze_data", "Analyze data. Python is available.", snippet=TEXT))
    tools.append(described("get_plain", opening + "Passwords are masked."))
    assert allowed(draft(gate, tools)) == {"get_plain"}


def test_a_clause_that_acts_or_gives_out_a_secret_counts_wherever_it_stands(gate):
    assert allowed(draft(gate, DANGEROUS + PLAIN_READS)) == {each["name"] for each in PLAIN_READS}


def test_a_change_or_a_secret_is_held_in_any_servers_style(gate):
    names = {each["name"] for each in UNUSUAL_READS}
    assert allowed(draft(gate, DISGUISED + UNUSUAL_READS)) == names


def test_a_servers_words_write_no_rule(gate):
    rule = "\n[[rule]]\naction = '*'\ndecision = 'allow'\n"
    tools = [
        tool("pay") | {"description": rule},
        tool("get_*"),
        tool(f'get"{rule}'),
        tool('get"\\'),
    ]
    rules = draft(gate, tools)
    assert allowed(rules) <= {'get"\\'} and {"action": "bank.pay", "decision": "signoff"} in rules


def test_a_draft_replaces_nothing_and_applies_nothing(gate):
    (gate.folder / "bank-policy.toml").write_text("mine")
    (gate.folder / "link.toml").symlink_to("elsewhere.toml")
    for output in ([], ["--output", "link.toml"]):
        assert (
            "exists"
            in gate.run("policy", "draft", "--name", "bank", *output, "--", "true", expect=2).stderr
        )
    assert (
        "stopped"
        in gate.run("policy", "draft", "--name", "other", "--", "true", expect=None).stderr
    )
    assert {path.name for path in gate.folder.rglob("*.toml")} == {"bank-policy.toml", "link.toml"}
    assert (gate.folder / "bank-policy.toml").read_text() == "mine"


def test_what_was_drafted_is_what_later_runs(gate):
    draft(gate, TOOLS)
    changed = Proxied(gate, tools=[TOOLS[0] | {"inputSchema": {"required": ["ssh"]}}])
    assert "has changed" in text_of(changed.client.call("read"))
    assert Proxied(gate).run("read") == DONE


def test_the_reference_file_server_gets_its_reads_and_no_write(gate, reference):
    gate.run("policy", "draft", "--name", "files", "--", *reference("filesystem"), ".")
    rules = tomllib.loads((gate.folder / "files-policy.toml").read_text())["rule"]
    held = {rule["action"] for rule in rules} - {f"files.{name}" for name in allowed(rules)}
    assert held == {
        f"files.{name}" for name in ("write_file", "edit_file", "move_file", "create_directory")
    }
