"""In a class, nothing is served without the access code."""

import secrets

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from probing.ui import classroom

_CODE_COOKIE = "probing_code"
_MONTH = 30 * 24 * 3600


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        room = classroom.current()
        answer = (
            self._app
            if room is None or scope["type"] == "lifespan"
            else self._answer(scope, room.code)
        )
        await answer(scope, receive, send)

    def _answer(self, scope: Scope, code: str) -> ASGIApp:
        request = HTTPConnection(scope)

        def right(given: str) -> bool:
            return secrets.compare_digest(given.encode(errors="replace"), code.encode())

        if scope["type"] == "http" and right(request.query_params.get("code", "")):
            # The code moves into a cookie, so that it is not on the projector all lesson.
            query = request.url.remove_query_params("code").query
            # With no path, the browser keeps its own, and so a proxy's prefix.
            response: Response = RedirectResponse(f"?{query}", 303)
            visitor = request.cookies.get(classroom.VISITOR_COOKIE) or secrets.token_hex(16)
            for name, value in ((_CODE_COOKIE, code), (classroom.VISITOR_COOKIE, visitor)):
                response.set_cookie(name, value, _MONTH, httponly=True)
            return response
        if right(request.cookies.get(_CODE_COOKIE, "")):
            return self._app
        if scope["type"] == "websocket":
            return WebSocketClose(1008)
        return PlainTextResponse(
            "This class needs an access code. Open the link from your teacher.", 403
        )
