"""Keeps other sites in the same browser from reading or changing anything."""

from flask import Flask, Response, abort, request

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask) -> None:
    # A site can point its own name at loopback, but cannot change the name that the browser sends.
    # Any port will do, since the near end of an SSH tunnel has its own.
    app.config["TRUSTED_HOSTS"] = ["localhost", "127.0.0.1"]
    app.config["MAX_CONTENT_LENGTH"] = 2**20

    @app.before_request
    def refuse_other_sites() -> None:
        own = f"http://{request.host}"
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        # A link from elsewhere may open the page itself, which holds no data.
        if (foreign and request.path != "/") or request.headers.get("Origin", own) != own:
            abort(403, "only the viewer's own page may ask for this")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response
