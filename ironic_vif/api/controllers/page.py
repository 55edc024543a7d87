"""The files of the read-only page. They hold no data: the page asks the API as its viewer."""

from importlib import resources

import webob

from ironic_vif.api.context import RequestContext
from ironic_vif.api.controllers.base import Controller
from ironic_vif.api.expose import PUBLIC, expose_text
from ironic_vif.model import errors

_FILES = {
    "index.html": "text/html",
    "page.css": "text/css",
    **dict.fromkeys(("page.js", "diagram.js", "dom.js"), "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
}


class PageController(Controller):
    @expose_text(*dict.fromkeys(_FILES.values()), rule=PUBLIC)
    def get(self, context: RequestContext) -> webob.Response:
        """Fetch the page for browsers, or one of its files."""
        name = context.path.get("file", "index.html")
        if name not in _FILES:
            raise errors.NotFound(f"The page has no file {name}.")
        text = (resources.files("ironic_vif.api") / "ui" / name).read_text("utf-8")
        # Relative links work behind any proxy, but depend on whether the URL ends in /ui.
        data = text.replace("@UI@", "ui/" if context.url_path.endswith("/ui") else "").encode()
        headers = {**_HEADERS, "Content-Type": f"{_FILES[name]}; charset=utf-8"}
        return webob.Response(data, headerlist=list(headers.items()))
