"""HTTP with retries, redirects and proxies. A file arrives whole or not at all."""

import logging
import math
import re
import socket
import ssl
import string
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import quote, unquote_to_bytes, urljoin
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import BaseHTTPResponse, Retry, exceptions
from urllib3.util import Url, parse_url

from reportgen.data.sources import content_encoding
from reportgen.data.sources.urls import file_name, public_url, split_login
from reportgen.errors import FaultError, RefusedError

_RETRIES = 4
_LONGEST_PAUSE = 60  # seconds
_MOST_REDIRECTS = 10
_PASSING_STATUSES = {408, 429, *range(500, 600)}


class _PassingError(FaultError):
    """Another attempt may succeed."""

    def __init__(self, message: str, response: BaseHTTPResponse | None = None) -> None:
        super().__init__(message)
        self.response = response


def get(url: str, target: IO[bytes], timeout: float) -> None:
    # Retry is driven from here because urllib3 by itself does not repeat a request whose body breaks off.
    retry = Retry(total=_RETRIES, backoff_factor=0.5, retry_after_max=min(_LONGEST_PAUSE, math.ceil(timeout)))
    while True:
        try:
            with _urllib3_unlogged():
                return _attempt(url, target, timeout)
        except _PassingError as error:
            if not retry.total:
                raise FaultError(f"{error} It was tried {_RETRIES + 1} times.") from None
            retry = retry.increment()
            try:
                retry.sleep(error.response)
            except exceptions.InvalidHeader:  # a Retry-After that is neither seconds nor a date
                retry.sleep()


@contextmanager
def _urllib3_unlogged() -> Iterator[None]:
    """urllib3 logs whole URLs, with any token in them, to a caller's own log."""
    own_thread = threading.get_ident()

    def from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != own_thread

    loggers = [logging.getLogger("urllib3.connectionpool"), logging.getLogger("urllib3.connection")]
    for logger in loggers:
        logger.addFilter(from_elsewhere)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(from_elsewhere)


def _attempt(url: str, target: IO[bytes], timeout: float) -> None:
    target.seek(0)
    target.truncate()
    try:
        with _final_reply(url, timeout) as response:
            _check_status(response, public_url(url))
            _save(response, target, url)
    except exceptions.LocationValueError:
        # The URL is not shown: where it cannot be parsed, its password cannot be told from the rest.
        raise RefusedError(
            "The URL, or one that it redirects to, is not a valid URL. "
            "Put a password that holds signs such as / or # in a variable of its own."
        ) from None
    except exceptions.HTTPError as error:
        raise _failure(error, public_url(url)) from None


def _failure(error: BaseException, shown: str) -> FaultError:
    route = " through the proxy" if isinstance(error, exceptions.ProxyError) else ""
    cause = error
    while cause.__cause__:
        cause = cause.__cause__
    if isinstance(error, exceptions.ProtocolError):
        return _PassingError(f"The download of {shown} was cut short.")
    dropped = isinstance(cause, ConnectionError | ssl.SSLEOFError)
    lookup_failed_for_now = isinstance(cause, socket.gaierror) and cause.errno == socket.EAI_AGAIN
    kind = _PassingError if dropped or lookup_failed_for_now else FaultError
    return kind(f"Cannot download {shown}{route}: {cause}.")


@contextmanager
def _final_reply(url: str, timeout: float) -> Iterator[BaseHTTPResponse]:
    """urllib3's own redirects would keep the first host's proxy, and drop the login on the way from http to https."""
    address, login = split_login(url)
    place = parse_url(address)
    for _ in range(_MOST_REDIRECTS + 1):
        headers = {"Accept-Encoding": "gzip"}
        if login:
            headers["Authorization"] = _basic(login)
        with (
            _pool(place, timeout) as pool,
            pool.request(
                "GET", place.url, headers=headers, redirect=False, preload_content=False, decode_content=False
            ) as response,
        ):
            location = response.get_redirect_location()
            if not location:
                yield response
                return
        following = _redirected(place, location)
        if following.scheme not in ("http", "https"):
            raise RefusedError(f"{public_url(url)} redirects to an address that is neither http nor https.")
        if not _shares_login(place, following):
            login = ""
        place = following
    raise RefusedError(f"{public_url(url)} redirects more than {_MOST_REDIRECTS} times. It may want a login.")


def _redirected(place: Url, location: str) -> Url:
    # Headers are read as Latin-1, so this gives back the bytes that the server sent.
    location = quote(location, safe=string.punctuation, encoding="latin-1")
    try:
        return parse_url(urljoin(place.url, location))._replace(auth=None)
    except ValueError:
        raise exceptions.LocationValueError from None


def _shares_login(first: Url, second: Url) -> bool:
    """The same server, or the same host's step up from http to https."""
    if first.host != second.host:
        return False
    if first.scheme != second.scheme:
        return second.scheme == "https"
    usual_port = 443 if first.scheme == "https" else 80
    return (first.port or usual_port) == (second.port or usual_port)


def _basic(login: str) -> str:
    user, _, password = login.partition(":")
    credential = unquote_to_bytes(f"{user}:{password}").decode("latin-1")
    return urllib3.make_headers(basic_auth=credential)["authorization"]


def _pool(place: Url, timeout: float) -> urllib3.PoolManager:
    """With the system's certificates and the environment's proxy. urllib3 does not look for a proxy itself."""
    options: dict[str, Any] = {"timeout": timeout, "retries": False}
    if place.scheme == "https":
        options["ssl_context"] = ssl.create_default_context()
    proxy = getproxies().get(str(place.scheme))
    if not proxy or proxy_bypass(place.netloc or ""):
        return urllib3.PoolManager(**options)
    scheme, _, rest = proxy.partition("://") if "://" in proxy else ("http", "", proxy)
    login, _, host = rest.rpartition("@")
    headers = {"Proxy-Authorization": _basic(login)} if login else {}
    try:
        return urllib3.ProxyManager(f"{scheme}://{host}", proxy_headers=headers, **options)
    except exceptions.LocationValueError:
        raise FaultError(f"The variable {place.scheme}_proxy is not a URL like http://proxy:8080.") from None


def _check_status(response: BaseHTTPResponse, shown: str) -> None:
    answer = f"{shown} answered {response.status} {response.reason or ''}".strip()
    if response.status in _PASSING_STATUSES:
        raise _PassingError(f"{answer}.", response)
    if response.status >= 300:
        raise RefusedError(f"{answer}.")
    if response.status == 202:
        raise FaultError(f"{answer}: the file is not ready yet.")
    if response.status == 206 or _is_part(response.headers.get("Content-Range")):
        raise FaultError(f"{answer}, with only a part of the file.")
    if response.status != 200:
        raise RefusedError(f"{answer}, and not with the file as it is stored.")


def _is_part(content_range: str | None) -> bool:
    if content_range is None:
        return False
    from_start = re.fullmatch(r"bytes 0-(\d+)/(\d+)", content_range.strip())
    return not from_start or int(from_start[1]) + 1 < int(from_start[2])


def _save(response: BaseHTTPResponse, target: IO[bytes], url: str) -> None:
    encoding = response.headers.get("Content-Encoding", "")
    try:
        content_encoding.save(response, target, encoding, file_name(url))
    except content_encoding.DamagedError:
        raise _PassingError(f"The download of {public_url(url)} was cut short or damaged.") from None
