"""The files of the read-only page. They hold no data: the page asks the API as its viewer."""

from importlib import resources

from ironic_vif.api.call import Call
from ironic_vif.api.web.reply import Reply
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


def show(call: Call) -> Reply:
    name = call.path.get("file", "index.html")
    if name not in _FILES:
        raise errors.NotFound(f"The page has no file {name}.")
    text = (resources.files("ironic_vif.api") / "ui" / name).read_text("utf-8")
    # Relative links work behind any proxy, but depend on whether the URL ends in /ui.
    at_top = call.request.path_info.endswith("/ui")
    data = text.replace("@UI@", "ui/" if at_top else "").encode()
    return Reply(200, data, _HEADERS, f"{_FILES[name]}; charset=utf-8")
