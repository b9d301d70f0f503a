"""A finished analysis, and the files that can be made of it."""

import contextlib
import html
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.document import wording
from reportgen.document.blocks import Document
from reportgen.errors import RefusedError
from reportgen.formats import utf8
from reportgen.models.replicate import with_covariance, with_statsmodels
from reportgen.pipeline import analysis, computing, output
from reportgen.pipeline.assemble import PresentationError, assemble, assemble_brief
from reportgen.pipeline.history import history
from reportgen.pipeline.output_formats import DEFAULT_FORMATS, parse_formats
from reportgen.progress import log, timed
from reportgen.render import brand
from reportgen.render.pdf_process import PdfProcess
from reportgen.results import results_json
from reportgen.results.privacy import eligible
from reportgen.results.ranking import rank_findings
from reportgen.results.results import Results
from reportgen.spec.load import LoadedSpec
from reportgen.study import saved
from reportgen.study.freeze import freeze
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.parallel import Workers

if TYPE_CHECKING:
    import pandas as pd


class _Tables(Mapping[str, "pd.DataFrame"]):
    def __init__(self, results: Results) -> None:
        self._tables = results.tables

    def __getitem__(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([row.published() for row in self._tables[name]])

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"<tables: {', '.join(self)}>"


class Report:
    """What `reportgen.run` returns. It shows itself in a notebook."""

    def __init__(
        self,
        loaded: LoadedSpec,
        frame: Any = None,
        workers: Workers | None = None,
        pdf_process: PdfProcess | None = None,
    ) -> None:
        self._loaded = loaded
        self._pdf_process = pdf_process
        spec = loaded.spec
        self._history = (loaded.folder / spec.history).resolve() if spec.history else None
        with loaded.explaining():
            self._brand = brand.load(spec.document, loaded.folder)
            self.study = analysis.open_study(loaded, frame, workers)
            self.results = analysis.analyse(loaded, self.study)
            if spec.document.min_cell:
                self._name_the_blurred_model()
            if self._history:
                history.compare(self._history, self.results)
        named = [spec.document.logo, spec.document.font, spec.document.font_bold]
        inputs = [*loaded.files, *self.study.inputs.files, *(loaded.folder / name for name in named if name)]
        self._inputs = [path.resolve() for path in inputs]

    def _name_the_blurred_model(self) -> None:
        """The checksum of the model as given would tell which guess at its small counts is right."""
        given = self.study.inputs.saved.get(PRIMARY)
        if given and self._model_json != utf8(given.to_json()):
            self.results.provenance["models"][PRIMARY] = analysis.sha256(self._model_json.decode())
            self.results.provenance["model_blurred"] = True

    @property
    def verdict(self) -> str:
        """`pass`, `warn`, `fail` or `no_criteria`."""
        return self.results.verdict

    @property
    def findings(self) -> list[dict[str, Any]]:
        """Worst first."""
        return [finding.published() for finding in self.results.findings]

    @property
    def tables(self) -> Mapping[str, "pd.DataFrame"]:
        """The tables of results.json."""
        return _Tables(self.results)

    @property
    def crashed(self) -> list[str]:
        """The sections that failed through a fault in reportgen."""
        return self.results.crashed

    def risks(self, sample: str = MAIN, model: str = PRIMARY) -> "pd.Series":
        """A model's risks, under a pandas frame's own index, or else by row position from 0. No file holds them."""
        import pandas as pd

        evaluation = self.study.evaluate(self.study.models[model], sample)
        frame = evaluation.sample.frame
        rows = frame.row_number(pd.RangeIndex(frame.size).to_numpy()) - 1
        own_file = sample != MAIN and sample in self.study.inputs.tables
        index = None if own_file else getattr(self.study.inputs.frame, "index", None)
        risks = pd.Series(evaluation.risks, rows if index is None else index[rows], name="risk")
        if evaluation.sample.of_counts and evaluation.role != "out_of_fold":
            return risks[~pd.Index(rows).duplicated()]  # a row's events and non-events have one risk
        return risks

    def to_statsmodels(self, model: str = PRIMARY) -> Any:
        """The model refitted as a statsmodels GLM, with identical rows merged into frequency weights.

        Under clusters, strata or sampling weights, it has the report's covariance and degrees of freedom.
        """
        import pandas as pd

        fitted = self.study.models[model].fitted
        if fitted is None or fitted.procedure.options.penalty:
            raise RefusedError("Only a model that was fitted here, without a penalty, has a statsmodels form.")
        fit = fitted.fit
        names = [column.name for column, kept in zip(fitted.regression.design.columns, fit.kept, strict=True) if kept]
        columns = pd.DataFrame(fit.likelihood.x[fit.kept].T, columns=names)
        refit = with_statsmodels(fit.likelihood, columns, fit.coefficients[fit.kept])
        if fitted.sampling.is_simple:
            return refit
        return with_covariance(refit, fitted.inference.covariance[fit.kept][:, fit.kept], fitted.inference.df)

    @cached_property
    def _document(self) -> Document:
        while True:
            try:
                with timed("sentences and tables"):
                    return assemble(self.results, self._loaded.spec.document)
            except PresentationError as error:
                if error.section == "summary":
                    raise
                computing.mark_failed(error.section, self.results, self._loaded)
                rank_findings(self.results)
                wording.word(self.results)

    @cached_property
    def _model_json(self) -> bytes:
        min_cell = self._loaded.spec.document.min_cell
        by_level = eligible.counted_by_level(self.results) if min_cell else ()
        return utf8(freeze(self.study, min_cell, by_level).to_json())

    def files(self, formats: str | Collection[str] = DEFAULT_FORMATS) -> dict[str, bytes]:
        """Each file's name and content. Nothing is written."""
        formats = parse_formats(formats)
        options = self._loaded.spec.document
        with self._loaded.explaining():
            document = self._document if set(formats) != {"json"} else None
            with timed("json"):
                stored = {"results.json": utf8(results_json.to_json(self.results)), "model.json": self._model_json}
            if document is None:
                return stored
            brief = assemble_brief(self.results, options) if "brief" in formats else None
            attachments = {"spec.yaml": self._loaded.recorded.encode(), **stored}
            from reportgen.render import publish

            files = publish.files(formats, document, brief, self.results, self._brand, attachments, self._pdf_process)
        return files | stored if "json" in formats else files

    def write(self, folder: str | os.PathLike[str], formats: str | Collection[str] = DEFAULT_FORMATS) -> Sequence[Path]:
        """Replace the folder's previous report as a set, and add this run to the history. Returns the paths written.

        model.json is written in any format. If it held another model, that is kept beside it: a warning is logged,
        and its path comes last.
        """
        written = self.write_quietly(Path(folder), formats)
        if written.earlier_model is None:
            return written.paths
        log.warning("%s", output.model_replaced(written.earlier_model))
        return [*written.paths, written.earlier_model]

    def write_quietly(self, folder: Path, formats: str | Collection[str]) -> output.Written:
        """As `write`, for a caller that tells the user itself."""
        for table in filter(Path.is_dir, self._inputs):
            if folder.resolve().is_relative_to(table):
                raise RefusedError(f"{folder} lies within {table}, the data of this run. Write to another folder.")
        files = self.files(formats)
        if self.crashed:
            folder = Path(f"{folder.resolve() if folder.name in ('', '..') else folder}.failed")
        files[output.MODEL] = self._model_file(folder / output.MODEL)
        with timed("write"), history.adding(None if self.crashed else self._history, self.results):
            return output.replace_set(folder, files, self._inputs)

    def _model_file(self, target: Path) -> bytes:
        """A saved model that is written to where it was read from stays as it is, even in an earlier format."""
        given = self.study.inputs.saved.get(PRIMARY)
        if given and target.is_file() and target.resolve() in self._inputs:
            with contextlib.suppress(RefusedError):  # the input may be no model, and is then in the way
                if saved.read(target) == given:
                    if self.results.provenance.get("model_blurred"):
                        log.warning("%s is an input, so it stays as it is, with its small counts.", target)
                    return target.read_bytes()
        return self._model_json

    def __repr__(self) -> str:
        return f"<Report '{self.results.provenance['title']}': {self.verdict}>"

    def _repr_html_(self) -> str:
        page = html.escape(self.files("html")["report.html"].decode().replace('href="#', 'href="about:srcdoc#'))
        return (
            f'<iframe title="Validation report" srcdoc="{page}" style="width: 100%; height: 800px; border: 0"></iframe>'
        )
