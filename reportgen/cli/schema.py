"""`reportgen schema`: the spec's JSON Schema, for editors."""

import json

import typer

from reportgen.cli.terminal import Terminal


def schema() -> None:
    """Print the spec's JSON Schema."""
    with Terminal():
        from reportgen.spec.schema import json_schema

        typer.echo(json.dumps(json_schema(), indent=1))
