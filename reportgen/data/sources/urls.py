"""What a URL names, and how it is shown without its secrets."""

import re
from pathlib import Path, PurePosixPath


def is_url(path: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+(://|::)", path) is not None


def public_url(url: str) -> str:
    """The URL without the parts that can hold a credential."""
    without_login = re.sub(r"(?<=://)[^/]*@", "", url)
    without_query = re.split(r"[?#]", without_login)[0]
    return re.sub(r"(?<=://).*@", "", without_query)  # a password may hold a slash


def split_login(url: str) -> tuple[str, str]:
    """The URL without its user:password, and that part as it is written."""
    found = re.fullmatch(r"(\w+://)([^/?#]*)@(.*)", url, re.DOTALL)
    return (found[1] + found[3], found[2]) if found else (url, "")


def _links(url: str) -> list[str]:
    """The parts of an fsspec chain that name a file, innermost first. A cache, as in simplecache::, names none."""
    *outer, last = re.split(r"::(?![^\[]*\])", url)  # but not within an IPv6 address
    return [*(link for link in outer if link.partition("://")[2]), last]


def without_folders(url: str) -> str | None:
    """A URL of a file on this machine, as a report records it: with no absolute path. None for any other URL."""
    *members, last = _links(url)
    location = re.sub(r"(?i)^(file|local):(//)?", "", last)
    if is_url(location):
        return None
    path = Path(location)
    relative = path.name if path.is_absolute() or location.startswith("~") else path.as_posix()
    return "::".join([*members, relative])


def file_name(location: str) -> str:
    """The name of the file that is read, which for a member of an archive is the member's."""
    if not is_url(location):
        return Path(location).name
    return PurePosixPath(_links(without_folders(location) or public_url(location))[0]).name
