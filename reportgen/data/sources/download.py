"""A file from an HTTP server."""

import re
from pathlib import Path

from reportgen.data.options import Source
from reportgen.data.sources.urls import public_url
from reportgen.errors import RefusedError

_WEB_PAGE = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype\s+html|html|head)[\s>]")


def download(url: str, source: Source, target: Path) -> None:
    from reportgen.data.sources import http_client

    with target.open("w+b") as file:
        http_client.get(url, file, source.timeout)
        file.seek(0)
        if _WEB_PAGE.match(file.read(2048)):
            raise RefusedError(
                f"{public_url(url)} answered with a web page, perhaps a login page, and not with data. "
                "Give the URL of the file itself, and check the credentials."
            )
