"""Starts a round's server and its background process."""

from collections.abc import Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from flask import Flask, Response, send_from_directory

from peerrank.errors import InputError
from peerrank.hosting.database import StorageError
from peerrank.hosting.private_site import PrivateSite, create_private_app
from peerrank.rounds.exporting import link_of
from peerrank.rounds.options import ServeOptions
from peerrank.rounds.site.background import Background
from peerrank.rounds.site.reviewer import make_reviewer_routes
from peerrank.rounds.site.staff import make_staff_routes
from peerrank.rounds.store import Store


def serve_round(folder: Path, options: ServeOptions) -> None:
    """Serve the round in this folder until Ctrl-C is pressed."""
    with Store(folder) as store:
        with store.writing() as state:
            site = PrivateSite(options.host, options.port, options.url or state.settings.public_url)
            origin = site.origins[0]
            # `round links` uses the address that is recorded here.
            setting = "served_url" if options.url is None else "public_url"
            if getattr(state.settings, setting) != origin:
                store.record("settings", **{setting: origin})
            staff_links = {member.id: link_of(state, member) for member in state.present("staff")}
        with closing(Background(store)) as background:
            app = create_app(store, background, site.origins)
            if options.ready is not None:
                options.ready(staff_links, site.warnings)
            site.serve(app)


def create_app(store: Store, background: Background, origins: Sequence[str]) -> Flask:
    """Make the application, which answers only requests to one of the `origins` or to the round's public address."""

    def list_origins() -> list[str]:
        # `round links --url` may give the round its address while it is being served.
        with store.reading() as state:
            return [*origins, *filter(None, [state.settings.public_url])]

    app = create_private_app(__name__, list_origins)
    app.register_blueprint(make_reviewer_routes(store, background))
    app.register_blueprint(make_staff_routes(store, background))

    @app.get("/shared/<name>")
    def viewer_asset(name: str) -> Response:
        return send_from_directory(str(files("peerrank.hosting") / "assets"), name)

    @app.get("/shared/report.css")
    def report_style() -> Response:
        # The pages share the reports' look, and an author's result is a page of `grade --feedback`.
        return send_from_directory(str(files("peerrank.report") / "assets"), "style.css")

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        return Response(str(error), 422, mimetype="text/plain")

    @app.errorhandler(StorageError)
    def report_storage_failure(error: StorageError) -> Response:
        app.logger.error("%s", error)
        return Response("The server cannot use its disk, so nothing was saved. Try again.", 503, mimetype="text/plain")

    return app
