"""What every HTTP request must pass before it is parsed."""

import hmac
from collections.abc import MutableMapping
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .config import Http, is_loopback

PAGE = {"/": "index.html", "/page.js": "page.js", "/page.css": "page.css"}  # these hold no data
_POLICY = b"default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, settings: Http) -> None:
        self.app, self.most = app, settings.max_body
        self.authorization = settings.token and f"Bearer {settings.token}".encode()
        self.too_large = 413, f"the body is over the limit of {self.most:,} bytes"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def limited() -> MutableMapping[str, Any]:  # for a body of no declared length
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > self.most:
                raise HTTPException(*self.too_large)
            return message

        async def with_headers(message: MutableMapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self.app
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            app = JSONResponse({"detail": refusal[1]}, refusal[0], {"connection": "close"})
        await app(scope, limited, with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self.authorization:
            # Another site could otherwise point its own name at this machine.
            if not is_loopback(urlsplit(f"//{host}").hostname):
                return 403, "without a token, the service answers only to a loopback address"
        elif scope["path"] not in PAGE:
            given = headers.get("authorization", "").encode("latin-1")
            if not hmac.compare_digest(given, self.authorization):
                return 401, "send the header 'Authorization: Bearer TOKEN'"
        if origin is not None and origin.partition("://")[2] != host:
            return 403, "requests from another site's page are refused"
        if scope["method"] == "POST":
            # A page can send this type elsewhere only with leave, which is never given.
            if (
                headers.get("content-type", "").partition(";")[0].strip().lower()
                != "application/json"
            ):
                return 415, "send the header 'Content-Type: application/json'"
            if int(headers.get("content-length", 0)) > self.most:
                return self.too_large
        return None
