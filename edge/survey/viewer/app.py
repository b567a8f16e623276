"""The viewer's web application, and its server."""

import logging
import mimetypes
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, request
from pydantic import ValidationError
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from edge.config import Config
from edge.errors import InputError, UsageError
from edge.store.log import Log
from edge.survey.viewer import lists
from edge.survey.viewer.guard import guard
from edge.survey.viewer.merging import Merging
from edge.survey.viewer.reading import reading
from edge.survey.viewer.writing import writing

LOOPBACK = "127.0.0.1"

Failure = tuple[dict[str, str], int]

mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain, which browsers refuse
logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def create_app(log: Log, config: Config) -> Flask:
    app = Flask(__name__)
    guard(app)
    merging = Merging(config)
    for blueprint in (reading(log, config), writing(log, config, merging)):
        app.register_blueprint(blueprint, url_prefix="/api")

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/pulse")
    def pulse() -> dict[str, Any]:
        return {"merge": merging.status} | log.read(lists.pulse)

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def unusable(error: Exception) -> Failure:
        return {"error": str(error)}, 404 if request.method == "GET" else 409

    @app.errorhandler(UsageError)
    def refused(error: UsageError) -> Failure:
        return {"error": str(error)}, 400

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> Failure:
        fault = error.errors()[0]
        return {"error": f"{' '.join(map(str, fault['loc']))}: {fault['msg']}"}, 400

    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Failure:
        return {"error": str(error.description)}, error.code or 500

    return app


def serve(log: Log, config: Config, port: int, on_ready: Callable[[str], None]) -> None:
    """Until Ctrl-C. Port 0 takes any that is free."""
    try:
        server: Any = create_server(create_app(log, config), host=LOOPBACK, port=port)
    except OSError as error:
        raise InputError(
            f"port {port} cannot be used ({error.strerror}): give another with --port"
        ) from error
    on_ready(f"http://{LOOPBACK}:{server.effective_port}/")
    server.run()
