"""The section's words, where they quote the spec or the data."""

from reportgen.document import words


def say(block: str, /, **values: object) -> str:
    """`View.say` tidies spaces, which would change a quoted `x > .5`, or two spellings that differ only in padding."""
    return words.render("data", block, **values)
