"""An MCP server built on the official Python package, which runs in the test's own process."""

import secrets
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from harness import PATIENCE, eventually
from mcp import UrlElicitationRequiredError
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizeError,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken
from mcp.types import ElicitRequestURLParams
from starlette.responses import Response


class Accounts:
    """An authorization server's records. Each refresh token works once."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued, self.life, self.consents = [], 3600, True

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        if not self.consents:
            raise AuthorizeError("access_denied")
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + PATIENCE,
            **params.model_dump(exclude={"state"}),
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, _, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, _, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, _, grant):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        terms = grant.model_dump(include={"client_id", "scopes", "resource"})
        self.access[access] = AccessToken(token=access, **terms)
        self.refresh[refresh] = RefreshToken(token=refresh, **terms)
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=self.life)

    async def exchange_refresh_token(self, client, grant, _):
        return await self.exchange_authorization_code(client, grant)


class Shop:
    """The server. `paid` has an amount for each payment, and `sessions` each session id seen."""

    def __init__(self, origin, accounts):
        self.origin, self.url, self.accounts = origin, f"{origin}/mcp", accounts
        self.options = ["--name", "shop", "--url", self.url]
        self.paid, self.sessions = [], []
        auth = accounts and AuthSettings(
            issuer_url=origin,
            resource_server_url=self.url,
            validate_token_resource=True,
            required_scopes=["pay"],
            client_registration_options=ClientRegistrationOptions(enabled=True),
        )
        self.server = MCPServer("shop", auth=auth, auth_server_provider=accounts)

        @self.server.tool()
        def pay(amount: int) -> str:
            self.paid.append(amount)
            return "paid"

        @self.server.tool()
        def link() -> str:
            page = {"message": "Link", "url": "https://shop.invalid/link", "elicitation_id": "1"}
            raise UrlElicitationRequiredError([ElicitRequestURLParams(**page)])

        @self.server.tool()
        async def whoami() -> str:
            return f"Bearer {get_access_token().token}"

    def streamable(self):
        """The app, with no GET stream, so that only a POST can show that a session has ended."""
        app = self.server.streamable_http_app()

        async def watched(scope, receive, send):
            if session := dict(scope.get("headers", [])).get(b"mcp-session-id"):
                self.sessions.append(session.decode())
            is_stream = session and scope["method"] == "GET"
            await (Response(status_code=405) if is_stream else app)(scope, receive, send)

        return watched

    def sse_only(self):
        return self.server.sse_app(sse_path="/mcp")


@contextmanager
def serving(app=Shop.streamable, accounts=None, **tls):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        scheme = "https" if tls else "http"
        shop = Shop(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}", accounts)
        config = uvicorn.Config(app(shop), log_config=None, timeout_graceful_shutdown=0, **tls)
        web = uvicorn.Server(config)
        thread = threading.Thread(target=web.run, args=[[listener]], daemon=True)
        thread.start()
        eventually(lambda: web.started)
        try:
            yield shop
        finally:
            web.should_exit = True
            thread.join(PATIENCE)
