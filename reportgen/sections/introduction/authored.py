"""The author's own words on purpose, scope and assumptions."""

from reportgen.section import Section

PURPOSE = Section(name="purpose", part="introduction", present=lambda view: view.passage(view.document.purpose))
SCOPE = Section(name="scope", part="introduction", present=lambda view: view.passage(view.document.scope))
ASSUMPTIONS = Section(
    name="assumptions", part="introduction", present=lambda view: view.passage(view.document.assumptions)
)
