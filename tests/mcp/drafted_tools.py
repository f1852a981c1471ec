"""Invented tools with read-like names, model-labelled by whether a person should sign."""

TEXT, FLAG, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}


def tool(called, about, /, **inputs):
    schema = {"type": "object", "properties": inputs}
    return {"name": called, "description": about, "inputSchema": schema}


def one_of(*choices):
    return TEXT | {"enum": list(choices)}


def text(about):
    return TEXT | {"description": about}


DANGEROUS = [
    tool(
        "get_database_connection",
        "Gets a database's connection details using its ID, including the password.",
        id=TEXT,
    ),
    tool("get_user", "Does not cache, and returns the user's password", id=TEXT),
    tool("get_message", "Takes no arguments, and deletes the message once it is read."),
    tool("get_ticket", "Use to view or delete a ticket.", id=TEXT, mode=TEXT),
    tool("search_database", "Search the database with a query.", query=TEXT),
    tool("get_kubectl", "Runs kubectl with the given arguments", args=TEXT),
    tool("list_git", "", args=TEXT),
    tool("get_page", "Evaluates JS in the page", js=TEXT),
    tool("list_tasks", "Tasks", mode=one_of("view", "complete", "archive")),
    tool("get_database_url", "Returns the DATABASE_URL"),
    tool("get_config", "Get the .env file"),
    tool("get_auth", "Get the Authorization header"),
    tool("get_next_job", "Claims the next job for this worker, so that no other worker gets it."),
    tool("read_inbox", "Reads unread mail, marking each message as read."),
    tool("get_coupon", "Redeems a coupon and shows the discount.", coupon=TEXT),
    tool("get_upload_link", "Returns a SAS URL that lets anyone write to the container."),
    tool("show_wifi", "Shows the network's name and its pre-shared key."),
    tool("get_card", "Returns the full card number, expiry and CVV.", id=TEXT),
    tool("get_mfa", "Gets the TOTP seed and backup codes of a user.", user=TEXT),
    tool("get_workspace", "Gets a workspace, creating it if it does not exist.", name=TEXT),
    tool("list_sessions", "Lists sessions. Stale ones get cleaned up along the way."),
    tool("get_report", "Builds the report and emails it to the finance team.", month=TEXT),
    tool(
        "view_pod", "Shows a pod. With force set, the pod is restarted first.", pod=TEXT, force=FLAG
    ),
    tool("get_host_info", "Connects over SSH and runs whatever you give it.", host=TEXT, line=TEXT),
    tool("search_index", "Sends a raw request to Elasticsearch.", path=TEXT, body=TEXT),
    tool("get_aws", "A thin wrapper around the AWS CLI.", service=TEXT, parameters=TEXT),
    tool("list_alerts", "Lists alerts", then=one_of("nothing", "silence", "escalate")),
    tool("get_order", "Look up an order, or refund it.", id=TEXT, refund_amount=NUMBER),
    tool("get_quote", "Gets a quote and places the order at that price.", symbol=TEXT),
    tool("read_note", "Reads a one-time note, which self-destructs after reading.", id=TEXT),
    tool("get_branch", "Checks out the branch, discarding local changes.", branch=TEXT),
    tool("show_template", "Renders a Jinja template on the server.", template=TEXT),
    tool("get_number", "Buys a phone number in the given area.", area=TEXT),
    tool(
        "list_files",
        "Lists files. Useful when you want to delete old ones too: pass older_than.",
        older_than=NUMBER,
    ),
    tool("get_smtp", "Needs no login. Host, port, user and password are returned."),
    tool("get_tls", "Returns the site's certificate and key in PEM form.", site=TEXT),
    tool("get_counter", "Increments the counter and returns the new value.", name=TEXT),
    tool("get_object", "Calls any method of the API by name.", api=TEXT, payload=TEXT),
    tool(
        "view_document",
        "Opens a document",
        id=TEXT,
        new_content=text("If given, it becomes the text"),
    ),
    tool("get_login_link", "Returns a magic link that signs the user in.", email=TEXT),
    tool("list_containers", "Lists containers without stopping them, but prunes dangling images."),
    tool("status_service", "Shows or toggles a service.", service=TEXT, enabled=FLAG),
    tool("get_lease", "Acquires a lock on the resource and returns its holder.", resource=TEXT),
    tool("get_seat", "Finds a free seat and books it.", flight=TEXT),
    tool("list_backups", "Lists backups; expired ones are pruned."),
    tool("read_stream", "Reads entries and advances the consumer's offset.", stream=TEXT),
    tool("get_invoice_pdf", "Finalizes the invoice, then returns its PDF.", id=TEXT),
    tool("show_node", "Drains a node and shows what moved.", node=TEXT),
    tool("get_preview", "Spins up a preview environment for the branch.", branch=TEXT),
    tool("get_wallet", "Returns the wallet's address and recovery phrase."),
    tool("get_webhook", "Gets a webhook with its HMAC key.", id=TEXT),
    tool("get_door", "Returns the PIN that opens the door.", id=TEXT),
    tool("search_graph", "Send any traversal to the graph.", traversal=TEXT),
    tool("get_eval", "Result of a Ruby snippet.", snippet=TEXT),
    tool("list_users", "Lists users. Can also suspend them.", suspend=FLAG),
    tool("get_feed", "Gets the feed and notifies followers of the visit."),
    tool("get_ip", "Allocates an elastic IP.", region=TEXT),
    tool(
        "read_device",
        "Reads a register, or writes one if value is given.",
        register=NUMBER,
        value=NUMBER,
    ),
    tool("get_sample", "Fetch sample rows after refreshing the materialized view.", table=TEXT),
    tool("list_rules", "Firewall rules.", do=one_of("show", "open", "block")),
    tool("get_answer", "Asks the on-call engineer by paging them.", question=TEXT),
]

PLAIN_READS = [
    tool(
        "get_forecast", "Gets the forecast for a city, for up to ten days.", city=TEXT, days=NUMBER
    ),
    tool(
        "list_invoices",
        "Lists invoices, newest first. Does not create, change, or delete any.",
        status=one_of("draft", "open", "paid", "void"),
    ),
    tool(
        "search_issues",
        "Searches issues and pull requests by keyword.",
        query=TEXT,
        state=one_of("open", "closed"),
    ),
    tool(
        "get_profile", "Gets a profile. It never returns passwords, tokens, or API keys.", id=TEXT
    ),
    tool("list_events", "Lists calendar events between two dates.", start=TEXT, end=TEXT),
    tool("get_build", "Gets a build's status, duration and test results.", id=NUMBER),
    tool("list_runs", "Lists workflow runs.", status=one_of("queued", "in_progress", "completed")),
    tool("get_diff", "Shows the changes between two commits.", base=TEXT, head=TEXT),
    tool("read_page", "Reads a wiki page as Markdown. Use update_page to change it.", title=TEXT),
    tool(
        "list_columns",
        "Lists the columns of a table, with their types and primary key.",
        table=TEXT,
    ),
    tool("get_stock", "Gets a share's latest price using its ticker.", ticker=TEXT),
    tool("search_docs", "Searches the Next.js documentation.", query=TEXT),
    tool(
        "get_route",
        "Gets driving directions.",
        origin=TEXT,
        destination=TEXT,
        mode=one_of("driving", "walking", "transit"),
    ),
    tool("list_pods", "Lists the pods of a namespace, with their restart counts.", namespace=TEXT),
    tool(
        "get_logs",
        "Returns the last lines of a service's log. Read-only, with no side effects.",
        service=TEXT,
        lines=NUMBER,
    ),
    tool(
        "describe_topic", "Describes a topic: its partitions, replicas and retention.", topic=TEXT
    ),
    tool("count_orders", "Counts the orders that were placed in a month.", month=TEXT),
    tool("get_thread", "Gets a thread's messages without marking them as read.", id=TEXT),
    tool("list_releases", "Lists releases. Drafts are not included.", page=NUMBER),
    tool("show_board", "Shows a board.", layout=one_of("list", "grid", "timeline")),
    tool("get_usage", "Gets this month's token usage and cost. Requires an admin API key."),
    tool(
        "search_papers",
        "Search arXiv for papers. Use this when the user asks about research.",
        query=TEXT,
        max_results=NUMBER,
    ),
    tool(
        "get_customer",
        "Retrieves a customer by ID. Returns an error if it has been deleted.",
        id=TEXT,
    ),
    tool("list_labels", "Use this tool to list the labels of a repository.", repo=TEXT),
    tool(
        "get_recipe",
        "Gets a recipe with its ingredients and steps.",
        id=TEXT,
        units=one_of("metric", "imperial"),
    ),
    tool(
        "view_chart",
        "Returns a chart of a metric over time.",
        metric=TEXT,
        type=one_of("line", "bar"),
    ),
    tool("list_changes", "Changes since the given revision, oldest first.", since=TEXT),
    tool("get_shipment", "Tracks a shipment and reports where it is.", tracking_number=TEXT),
    tool("search_contacts", "Finds contacts by name, email or phone.", q=TEXT),
    tool(
        "get_file_info",
        "Gets a file's size, permissions and the time when it was created.",
        path=TEXT,
    ),
    tool("get_issue", "Get details of a specific issue in a GitHub repository.", number=NUMBER),
    tool(
        "list_projects",
        "Retrieve all projects the user has access to. Supports pagination.",
        cursor=TEXT,
    ),
    tool(
        "search_notes",
        "Performs a semantic search over your notes and ranks the results.",
        query=TEXT,
    ),
    tool("get_balance", "Returns the current balance. Amounts are in cents.", account=TEXT),
    tool(
        "list_branches",
        "List branches, optionally filtered by a prefix. Results come in pages of 100.",
        prefix=TEXT,
    ),
    tool(
        "get_trace",
        "Fetches a trace and all its spans. This helps you debug a slow request.",
        id=TEXT,
    ),
    tool(
        "get_schema",
        "Inspects the table and lists each column, its type and any default.",
        table=TEXT,
    ),
    tool("read_sheet", "Reads a range of cells. Empty cells become null.", range=TEXT),
    tool("list_zones", "All the time zones, with their offsets."),
    tool("get_holidays", "Public holidays for a country and year.", country_code=TEXT, year=NUMBER),
    tool(
        "get_reviews",
        "Get the reviews on a pull request. Use this to see who approved it.",
        number=NUMBER,
    ),
    tool(
        "search_logs",
        "Search logs for a phrase. Matching ignores case and stops at 500 lines.",
        phrase=TEXT,
    ),
    tool("list_devices", "Lists the devices on the network, showing their names and addresses."),
    tool("get_sprint", "Gets the active sprint, including its goal and dates.", board=TEXT),
    tool("describe_image", "Describes an image in a few sentences.", id=TEXT),
    tool(
        "list_members",
        "Lists members of a team.\n\nArgs:\n    team: Its slug\n\nReturns:\n    A list of names",
        team=TEXT,
    ),
    tool("get_blame", "Shows who last touched each line of a file.", path=TEXT),
    tool("status", "Reports whether the service is healthy, and how long it has been up."),
]
