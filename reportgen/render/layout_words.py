"""The words that the formats add around the sections: Contents, Table 3, Draft."""

from reportgen.document import words


def say(block: str, /, **values: object) -> str:
    """A block of templates/text/layout.j2, or else of common.j2."""
    return words.render("layout", block, **values)
