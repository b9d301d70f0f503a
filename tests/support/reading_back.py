"""Read a report's HTML as a person would: by section, caption, row and column, and charts by their tick labels.

    page = Page.of(report)
    page["calibration"].lead, page["calibration"].text, page["summary"].verdict
    assert page.table("Discrimination in each").cell("Later", "AUC") == printed(0.71, 0.65, 0.77)
    roc = page.figure("ROC curves").panels[0]
    assert roc.mark("line", "Later").follows(false_positive_rates, sensitivities)

Nothing here imports reportgen.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import lxml.html
import numpy as np
from PIL import ImageFont

from tests.support.runs import ROOT

_NUMBER = re.compile(r"(?<![\w.])([<>]?)\s?([−-]?\d+(?:,\d{3})*(?:\.(\d+))?)(?:e([−+-]?\d+))?(%?)")
_FONT = ROOT / "templates" / "fonts" / "IBMPlexSans-Regular.ttf"
_SLACK = 0.2  # points; the drawing rounds each position to a tenth


def _words(element):
    return " ".join(element.text_content().split())


def _only(found, wanted, among):
    assert len(found) == 1, f"{len(found)} match {wanted!r} among {among}"
    return found[0]


def _named(names, wanted):
    """The position of the name that is `wanted`, or else of the only one that starts so."""
    exact = [i for i, name in enumerate(names) if name == wanted]
    return _only(exact or [i for i, name in enumerate(names) if name.startswith(wanted)], wanted, names)


# Numbers in text


@dataclass(frozen=True)
class Number:
    """As printed: `unit` is the worth of the last digit, and `bound` is "<", ">" or nothing."""

    value: float
    unit: float
    bound: str

    def stands_for(self, value):
        if self.bound == "<":
            return value < self.value
        if self.bound == ">":
            return value > self.value
        return abs(value - self.value) <= 0.501 * self.unit + 1e-6 * abs(value)


def numbers(text):
    """Every number in a text. A percentage is read as a share."""
    found = []
    for bound, digits, decimals, power, percent in _NUMBER.findall(text.replace("−", "-")):
        scale = 10.0 ** int(power or 0) / (100 if percent else 1)
        found.append(Number(float(digits.replace(",", "")) * scale, 10.0 ** -len(decimals) * scale, bound))
    return found


class _Printed:
    def __init__(self, values):
        self.values = [float(value) for value in values if value is not None and not np.isnan(value)]

    def __eq__(self, text):
        shown = numbers(text)
        return len(shown) == len(self.values) and all(map(Number.stands_for, shown, self.values))

    def __repr__(self):
        return f"printed({', '.join(f'{value:.6g}' for value in self.values)})"


def printed(*values):
    """Equals a text that holds just these numbers, in order, each rounded to the digits that it shows."""
    return _Printed(values)


# Tables


@dataclass
class Table:
    """A table of facts has no caption and no headers."""

    caption: str
    headers: list
    rows: list
    groups: list  # the heading above each row, or ""
    note: str
    bold: list  # the row and header of each highlighted cell
    link: str  # to its CSV file

    def group(self, heading):
        """Only the rows under one heading."""
        headings = list(dict.fromkeys(self.groups))
        heading = headings[_named(headings, heading)]
        rows = [row for row, own in zip(self.rows, self.groups, strict=True) if own == heading]
        return replace(self, rows=rows, groups=[heading] * len(rows))

    def without(self, name):
        """Less any row with this first cell."""
        kept = [i for i, row in enumerate(self.rows) if row[0] != name]
        return replace(self, rows=[self.rows[i] for i in kept], groups=[self.groups[i] for i in kept])

    def column(self, header):
        index = _named(self.headers, header)
        return [row[index] for row in self.rows]

    def row(self, name):
        """By its first cell."""
        return self.rows[_named([row[0] for row in self.rows], name)]

    def cell(self, name, header):
        return self.row(name)[_named(self.headers, header)]


def _caption(element):
    """Without its number and its link."""
    return re.sub(r"^(Table|Figure) \d+\. | CSV$", "", _words(element))


def _table(element):
    rows, groups, heading = [], [], ""
    for row in element.iterfind(".//tbody/tr"):
        if row.get("class") == "group":
            heading = _words(row)
        else:
            rows.append([_words(cell) for cell in row])
            groups.append(heading)
    caption = "".join(map(_caption, element.find_class("above")))
    note = "".join(map(_words, element.find_class("below")))
    headers = [_words(header) for header in element.iterfind(".//th")]
    chosen = [(cell.getparent(), cell) for cell in element.find_class("chosen")]
    bold = [(_words(row[0]), headers[row.index(cell)]) for row, cell in chosen]
    link = "".join(anchor.get("href") for anchor in element.find_class("download"))
    return Table(caption, headers, rows, groups, note, bold, link)


# Charts


@cache
def _font():
    return ImageFont.truetype(_FONT, 750)


@dataclass(frozen=True)
class _Label:
    text: str
    x: float
    y: float
    turn: str
    bold: bool

    @classmethod
    def of(cls, element):
        x, y = float(element.get("x")), float(element.get("y"))
        return cls(element.text, x, y, element.get("transform", ""), "font-weight" in element.attrib)

    @property
    def width(self):
        return _font().getlength(self.text) / 100

    @property
    def points_at(self):
        """The place along the x axis that a label under it names."""
        if self.turn:
            return float(self.turn.split()[1]) - 3
        return self.x + self.width / 2


def _tick_value(label):
    digits, suffix = re.fullmatch(r"(.*?)(k|m|bn)?", label).groups()
    (number,) = numbers(digits)
    return number.value * {None: 1, "k": 1e3, "m": 1e6, "bn": 1e9}[suffix]


@dataclass
class Axis:
    """`ticks` run from the left or, for y, from the top. Along a named axis, the names stand at 0, 1, 2 and so on."""

    label: str
    ticks: list
    places: list
    direction: int  # the way along the sheet in which numbers have to grow
    named: bool = False

    @property
    def percent(self):
        return all(tick.endswith("%") for tick in self.ticks)

    @cached_property
    def _values(self):
        return np.array(range(len(self.ticks)) if self.named else list(map(_tick_value, self.ticks)), dtype=float)

    def _spaced_as(self, values):
        line = np.polyfit(values, self.places, 1)
        return np.abs(np.polyval(line, values) - self.places).max() < (1 if self.named else _SLACK)

    @cached_property
    def log(self):
        if len(self.ticks) < 2 or self._spaced_as(self._values):
            return False
        assert (self._values > 0).all(), f"The ticks {self.ticks} are not evenly spaced"
        assert self._spaced_as(np.log(self._values)), f"The ticks {self.ticks} fit no scale"
        return True

    @cached_property
    def _line(self):
        if self.named and len(self.ticks) == 1:
            return 100, self.places[0]
        slope, start = np.polyfit(np.log(self._values) if self.log else self._values, self.places, 1)
        assert self.named or slope * self.direction > 0, f"The axis {self.label!r} runs backwards"
        return slope, start

    def value(self, places):
        slope, start = self._line
        values = (np.asarray(places) - start) / slope
        return np.exp(values) if self.log else values

    def place(self, values):
        """Where numbers or names belong on the sheet."""
        slope, start = self._line
        values = np.array([_named(self.ticks, v) if isinstance(v, str) else v for v in values], dtype=float)
        return start + slope * (np.log(values) if self.log else values)


def _runs(path):
    runs = path.get("d").split("M")[1:]
    return [np.array([point.split() for point in run.split("L")], dtype=float) for run in runs]


@dataclass
class Mark:
    """`kind` is `line`, `guide` (a line for reference), `area`, `dots` or `whiskers` (intervals).

    `places` are its points on the sheet; whiskers have two each. `label` is the legend's entry that looks like it.
    """

    kind: str
    colour: str
    dashes: str
    opacity: float
    width: float
    places: np.ndarray
    chart: "Chart" = field(repr=False)
    hollow: bool = False
    label: str | None = None

    @property
    def look(self):
        return self.kind, self.colour, self.dashes, self.opacity, self.hollow

    @property
    def x(self):
        return self.chart.x.value(self.places[:, 0])

    @property
    def y(self):
        return self.chart.y.value(self.places[:, 1])

    @property
    def in_view(self):
        """Whether none of it is cut off by the edge of the chart."""
        corner, far_corner = self.chart.window
        return bool(((corner <= self.places) & (self.places <= far_corner)).all())

    def lands_on(self, x, y):
        """Whether these, in this order, are all its points."""
        wanted = self.chart.place(x, y)
        return wanted.shape == self.places.shape and bool(np.abs(wanted - self.places).max() < self.chart.slack)

    def follows(self, x, y, within=2.6):
        """Whether its corners lie on the line through these points, and it cuts no corner by more than `within`."""
        wanted = self.chart.place(x, y)
        return bool(_farthest(self.places, wanted) < 2 * _SLACK and _farthest(wanted, self.places) < within)


def _farthest(points, line):
    """The greatest distance from any of the points to a line of straight pieces."""
    starts, steps = line[:-1], np.diff(line, axis=0)
    offsets = points[:, None] - starts
    along = (offsets * steps).sum(axis=2) / np.maximum((steps**2).sum(axis=1), 1e-12)
    return np.linalg.norm(offsets - along.clip(0, 1)[..., None] * steps, axis=2).min(axis=1).max()


class Chart:
    """One panel. A flow diagram has only `texts`."""

    def __init__(self, svg):
        self._svg = svg
        self.description = svg.get("aria-label")
        self._elements = list(svg.iter("path", "text"))
        self._labels = [_Label.of(text) for text in svg.iter("text")]
        self.texts = [label.text for label in self._labels]
        self.title = "".join(label.text for label in self._labels if label.bold)

    def __repr__(self):
        return f"<Chart {self.title!r}>"

    @cached_property
    def _grid(self):
        """The places of the upright lines, and of the level ones."""
        runs = _runs(self._elements[0])
        return [a[0] for a, b in runs if a[0] == b[0]], [a[1] for a, b in runs if a[1] == b[1]]

    @cached_property
    def _baseline(self):
        (((left, bottom), (right, _)),) = _runs(self._elements[1])
        return left, right, bottom

    @cached_property
    def x(self):
        bottom, lines = self._baseline[2], self._grid[0]
        ticks = [label for label in self._labels if bottom + 5 < label.y < bottom + 12 and "(-90" not in label.turn]
        places = [label.points_at for label in ticks]
        if lines:
            places = [_nearest(lines, place) for place in places]
        name = "".join(label.text for label in self._under_the_ticks if label not in self._legend_labels)
        return _axis(name, ticks, places, direction=1, named=not lines)

    @cached_property
    def y(self):
        bottom = self._baseline[2]
        ticks = [label for label in self._labels if label.y < bottom + 5 and not label.turn and not label.bold]
        places = [_nearest(self._grid[1], label.y - 2.6) for label in ticks]
        name = "".join(label.text for label in self._labels if "(-90" in label.turn)
        return _axis(name, ticks, places, direction=-1, named=not name)

    @property
    def x_limits(self):
        return tuple(self.x.value(self._baseline[:2]))

    @property
    def window(self):
        """The top left and bottom right corners of where marks can be seen."""
        for clip in self._svg.iter("rect"):
            left, top, width, height = (float(clip.get(name)) for name in ("x", "y", "width", "height"))
            return (left, top), (left + width, top + height)
        left, right, bottom = self._baseline
        return (left - 2, 0), (right + 2, bottom + 2)

    @property
    def slack(self):
        return 1 if self.x.named else _SLACK

    def place(self, x, y):
        return np.column_stack([self.x.place(x), self.y.place(y)])

    @property
    def _under_the_ticks(self):
        return [label for label in self._labels if label.y > self._baseline[2] + 12]

    @cached_property
    def _drawn(self):
        """The marks, which come before any text, and the legend's samples with the text that follows each."""
        marks, samples, pending = None, [], []
        for element in self._elements[2:]:
            if element.tag == "path":
                self._add(element, pending)
            elif marks is None:
                marks, pending = pending, []
            elif pending:
                samples.append((pending.pop(), _Label.of(element)))
        return marks, samples

    def _add(self, path, marks):
        runs, kind = _runs(path), _kind(path)
        if kind == "dots" and path.get("stroke") == "#fff":
            assert float(path.get("stroke-width")) < marks[-1].width, "White dots hide a mark"
            marks[-1].hollow = True
            return
        places = np.array([run[0] for run in runs]) if kind == "dots" else np.vstack(runs)
        opacity = float(path.get("fill-opacity") or path.get("stroke-opacity") or 1)
        colour = path.get("stroke") or path.get("fill")
        width = float(path.get("stroke-width", 0))
        marks.append(Mark(kind, colour, path.get("stroke-dasharray", ""), opacity, width, places, self))

    @property
    def _legend_labels(self):
        return [label for _, label in self._drawn[1]]

    @property
    def legend(self):
        """Each entry's text and look."""
        return {label.text: sample.look for sample, label in self._drawn[1]}

    def marks(self, kind=None):
        return [mark for mark in self._drawn[0] if kind in (None, mark.kind)]

    def mark(self, kind, label=None):
        """The only mark of its kind, or of its kind and its entry in the legend."""
        found = [mark for mark in self.marks(kind) if label in (None, mark.label)]
        return _only(found, (kind, label), [(mark.kind, mark.label) for mark in self.marks()])


def _kind(path):
    if path.get("stroke-linecap"):
        return "dots"
    if path.get("fill") != "none":
        return "area"
    return {"0.7": "guide", "0.8": "whiskers"}.get(path.get("stroke-width"), "line")


def _nearest(lines, place):
    line = min(lines, key=lambda line: abs(line - place))
    assert abs(line - place) < 1.5, "A tick's label stands beside no line of the grid"
    return line


def _axis(name, ticks, places, direction, named):
    order = np.argsort(places)
    return Axis(name, [ticks[i].text for i in order], [places[i] for i in order], direction, named)


class Figure:
    def __init__(self, element):
        self._element = element
        self.caption = _caption(element.find_class("caption")[0])

    @cached_property
    def panels(self):
        """A panel without a legend is read by those of the others."""
        charts = [Chart(svg) for svg in self._element.iter("svg")]
        plots = [chart for chart in charts if "against" in chart.description]
        shared = {text: look for chart in plots for text, look in chart.legend.items()}
        for chart in plots:
            for mark in chart.marks():
                entries = [text for text, look in (chart.legend or shared).items() if look == mark.look]
                mark.label = " or ".join(entries) or None
        return charts

    def panel(self, title):
        return self.panels[_named([chart.title for chart in self.panels], title)]


# The page


@dataclass
class Finding:
    status: str
    title: str
    text: str
    rule: str


def _finding(element):
    rule = "".join(map(_words, element.find_class("rule"))).strip("[]")
    title = _words(element.find("strong")).removesuffix(".")
    return Finding(_words(element.find_class("status")[0]), title, _words(element), rule.partition(":")[0])


class _Blocks:
    """What a section and the whole page have in common."""

    def __init__(self, elements):
        self._elements = elements

    def _all(self, name):
        return [found for element in self._elements for found in element.find_class(name)]

    @cached_property
    def tables(self):
        return [_table(element) for element in self._all("table")]

    @cached_property
    def figures(self):
        return [Figure(element) for element in self._all("figure")]

    @property
    def findings(self):
        return [_finding(element) for element in self._all("finding")]

    @property
    def cards(self):
        """Each card's lines, under its title."""
        return {_words(card[0]): [_words(line) for line in card[1:]] for card in self._all("card")}

    @property
    def verdict(self):
        return "".join(map(_words, self._all("verdict")))

    @property
    def paragraphs(self):
        """All running text, with findings, captions and notes, but without cells and charts."""
        return [_words(found) for element in self._elements for found in element.iter("p", "pre", "li")]

    @property
    def text(self):
        return " ".join(self.paragraphs)

    @property
    def sentences(self):
        return [part for text in self.paragraphs for part in re.split(r"(?<=[.?!]) (?=[A-Z])", text)]

    def table(self, caption):
        """The only table with these words in its caption."""
        captions = [table.caption for table in self.tables]
        return _only([table for table in self.tables if caption in table.caption], caption, captions)

    def figure(self, caption):
        """The only figure with these words in its caption."""
        captions = [figure.caption for figure in self.figures]
        return _only([figure for figure in self.figures if caption in figure.caption], caption, captions)

    @property
    def facts(self):
        """The names and values of the tables that have no headers."""
        return {row[0]: row[1] for table in self.tables if not table.headers for row in table.rows}


class Section(_Blocks):
    def __init__(self, title, elements):
        super().__init__(elements)
        self.title = title

    @property
    def lead(self):
        return "".join(map(_words, self._all("lead")))


class Page(_Blocks):
    """`page[name]` is a section, by its name in the spec. Long tables move to an appendix, so ask the page for them."""

    def __init__(self, html):
        main = lxml.html.document_fromstring(html).find(".//main")
        super().__init__([main])
        self.sections = {"summary": Section("Summary", [main.get_element_by_id("summary")])}
        for heading in main.iterfind("h3"):
            blocks = []
            for block in heading.itersiblings():
                if block.tag in ("h2", "h3"):
                    break
                blocks.append(block)
            self.sections[heading.get("id")] = Section(_words(heading).partition(" ")[2], blocks)

    @classmethod
    def of(cls, report):
        return cls(report.files("html")["report.html"].decode())

    def __getitem__(self, name):
        return self.sections[name]

    def __contains__(self, name):
        return name in self.sections
