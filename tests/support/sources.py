"""Which blocks of text the source asks for, found by reading it, so that the rarest sentences are covered too."""

import ast
import re
from functools import cache

from reportgen.document.words import COMMON
from reportgen.sections.order import SECTIONS
from tests.support.runs import ROOT

TEXT = ROOT / "templates" / "text"
WITH_WORDS = ("document", "pipeline", "render", "results", "section.py", "sections")


@cache
def modules():
    """Each module's syntax tree, by its dotted name."""
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
        for path in sorted((ROOT / "reportgen").rglob("*.py"))
        if path.relative_to(ROOT).parts[1] in WITH_WORDS
    }


@cache
def _text(template):
    return (TEXT / f"{template}.j2").read_text(encoding="utf-8")


def blocks(template):
    return set(re.findall(r"\{%-? block (\w+)", _text(template)))


def blocks_called_within(template):
    return set(re.findall(r"""(?:self\.|view\.say\(["'])(\w+)""", _text(template)))


@cache
def templates():
    return sorted(path.stem for path in TEXT.glob("*.j2") if blocks(path.stem))


@cache
def _calls(module):
    """Each call, with the last word of the function's name."""
    calls = [node for node in ast.walk(modules()[module]) if isinstance(node, ast.Call)]
    return [(getattr(call.func, "attr", None) or getattr(call.func, "id", None), call) for call in calls]


def _literals(node):
    """The texts that an argument can be."""
    if isinstance(node, ast.IfExp):
        return _literals(node.body) | _literals(node.orelse)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return {node.value}
    return set()


@cache
def blocks_named_by(module):
    named = set()
    for function, call in _calls(module):
        if function in ("say", "common"):
            named |= _literals(call.args[0])
        elif function == "lead":
            named.add("lead")
        elif function == "render" and ast.unparse(call.func) == "words.render":
            named |= _literals(call.args[1])
        elif function == "NotApplicableError":
            named |= {f"left_out__{cause}" for cause in _literals(call.args[0])}
    for node in ast.walk(modules()[module]):
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "attr", None) == "cause":
            named |= {f"left_out__{cause}" for cause in _literals(node.value)}
    return named


def blocks_perhaps_named_by(module):
    """Where it passes a block's name in a variable, any of its texts may be that name."""
    if all(_literals(call.args[0]) for function, call in _calls(module) if function == "say"):
        return blocks_named_by(module)
    return blocks_named_by(module).union(*map(_literals, ast.walk(modules()[module])))


def blocks_named_by_pages():
    """The HTML and its styles take their words from layout.j2."""
    pages = [path.read_text(encoding="utf-8") for path in TEXT.parent.iterdir() if path.suffix in (".j2", ".css")]
    return set(re.findall(r"""say\(["'](\w+)""", "".join(pages)))


def _imported_by(module):
    found = set()
    for node in ast.walk(modules()[module]):
        if isinstance(node, ast.ImportFrom):
            found |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return found & modules().keys()


@cache
def _with_helpers(module):
    """A module, and those under sections/ that it imports, directly or not."""
    helpers = [name for name in _imported_by(module) if name.startswith("reportgen.sections.")]
    return {module}.union(*map(_with_helpers, helpers))


@cache
def _speakers():
    """The modules that each section's template serves."""
    found = {"brief": _with_helpers("reportgen.sections.summary.brief")}
    for section in SECTIONS:
        functions = filter(None, [section.present, section.compute])
        found[section.name] = set().union(*(_with_helpers(function.__module__) for function in functions))
    return found


@cache
def templates_of(module):
    """Those of the sections that it serves, any that it names itself, and the common one."""
    named = set()
    for node in modules()[module].body:
        if isinstance(node, ast.Assign):
            named |= _literals(node.value)
    for function, call in _calls(module):
        if function in ("with_words", "render", "View"):
            named = named.union(*map(_literals, call.args))
        if function == "render" and (section := re.match(r"words\.render\((\w+)\.SECTION\.name", ast.unparse(call))):
            named.add(section[1])
    served = {template for template, speakers in _speakers().items() if module in speakers}
    if "reportgen.render.layout_words" in _imported_by(module):
        named.add("layout")
    return {COMMON} | served | (named & set(templates()))


def called_in(*packages):
    return {function for module in modules() if module.startswith(packages) for function, _ in _calls(module)}
