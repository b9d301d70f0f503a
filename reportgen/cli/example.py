"""`reportgen example`: a copy of a shipped spec."""

from typing import Annotated

import typer

from reportgen.cli.terminal import Terminal


def example(
    name: Annotated[str, typer.Argument(help="doctor_visits, credit, clinical, or a study's name.")] = "doctor_visits",
) -> None:
    """Copy a shipped spec into the working folder."""
    with Terminal() as terminal:
        from reportgen.pipeline import starter

        spec = starter.write_example(name)
        terminal.say("written", f"Wrote {spec}. Next: {starter.next_command(spec)}")
