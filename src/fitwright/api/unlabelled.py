"""The models without a target that users hold: segments, a reduction, and a detector of anomalies."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import polars as pl

from fitwright.api.held import Frames, Held, PathLike, whole
from fitwright.api.options import check_page_output, plain, reading_options
from fitwright.data.raw import RawTable
from fitwright.data.sources import read_raw
from fitwright.data.table import Column
from fitwright.errors import InputError
from fitwright.explanation.sample import some_rows
from fitwright.reports import plain_data, words
from fitwright.reports import unlabelled as told
from fitwright.tasks import unlabelled_answers as answers
from fitwright.tasks.new_data import BATCH_CELLS, Batch, batches
from fitwright.unlabelled.detector import DetectorModel
from fitwright.unlabelled.reduction import ReductionModel
from fitwright.unlabelled.segments import SegmentModel

if TYPE_CHECKING:
    from fitwright.api.documents import Document
    from fitwright.reports.pages.page import Page
    from fitwright.reports.pages.unlabelled_pages import Sight

DRAWN_ROWS, SCORED_ROWS, ODDEST = 3000, 50_000, 20


class Unlabelled[Core: (SegmentModel, ReductionModel, DetectorModel)](Held[Core]):
    """Methods that take `data` accept whatever `fit` does, and the keywords that override its reader."""

    _QUERIES: ClassVar[tuple[str, ...]] = ()
    _rows: RawTable | None = None  # that it was fitted on, for `report`

    def __getstate__(self) -> dict[str, Any]:
        """The training rows go into no pickle or copy."""
        return vars(self) | {"_rows": None}

    @property
    def columns(self) -> list[str]:
        """The columns that the model reads."""
        return list(self._core.source.schema.names)

    @property
    def _columns(self) -> tuple[Column, ...]:
        return self._core.source.schema.columns

    def _example(self) -> dict[str, Any]:
        return {"rows": [self._core.source.typical]}

    def predict(self, data: Any, **reading: Any) -> pl.DataFrame:
        """A row for each row, in order."""
        return whole(self._frames(data, reading, self._answers))

    def predict_to_file(self, data: Any, out: PathLike, **reading: Any) -> dict[str, Any]:
        """Writes what `predict` returns, in bounded memory."""
        return self._write(self._frames(data, reading, self._answers), out, data)

    def _frames(self, data: Any, reading: dict[str, Any], answer: Callable[[Batch], pl.DataFrame]) -> Frames:
        for batch in batches(self._core.source.intake, data, reading_options(reading), len(self._core.space.owners)):
            yield answer(batch), batch.raw.notes

    def report(
        self, out: PathLike | None = None, *, data: Any = None, include_rows: bool = False, **reading: Any
    ) -> "Document":
        """The result in words and pictures. A loaded model draws rows only if it is given `data`."""
        from fitwright.api.documents import Document

        inputs = (data, *self._training_files, self._file)
        check_page_output(out, inputs)
        options, sight = reading_options(reading), None
        if (raw := self._rows if data is None else read_raw(data, options, self.columns)) and raw.rows > 1:
            options = self._core.source.reading if data is None else options
            most = SCORED_ROWS if isinstance(self._core, DetectorModel) else DRAWN_ROWS
            some = some_rows(raw.rows, min(most, max(BATCH_CELLS // len(self.columns), 100)))
            (batch,) = batches(self._core.source.intake, raw.take(some), options, 0)
            sight = self._sight(batch, some + 1, include_rows)
        report = Document([], self.summary(), lambda: self._page(sight), inputs, self.to_dict)
        if out is not None:
            report.save(out)
        return report

    def _flat(self, batch: Batch) -> np.ndarray:
        """The rows in the two directions that show most."""
        from fitwright.features.projection import principal_axes

        points = self._core.space.points(batch.table)
        points = np.sign(points) * np.minimum(np.abs(points), 4 + np.log1p(np.abs(points)))
        if points.shape[1] == 1:
            return np.column_stack([points, np.random.default_rng(0).random(len(points))])
        return points if points.shape[1] == 2 else points @ principal_axes(points, 2)[0]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        source = self._core.source
        facts = {name: getattr(source, name) for name in ("rows", "sampled", "left_out", "seconds", "version")}
        return plain_data.of(
            {"kind": self._core.kind, **self._figures(), "columns": self.columns, **facts, "notes": self.notes}
        )

    def inspect(self) -> str:
        """The summary, with the columns that it left out."""
        return "\n".join(
            [
                self.summary(),
                *(words.printable(words.paragraph(each)) for each in told.left_out_lines(self._core.source.left_out)),
            ]
        )

    def __repr__(self) -> str:
        return f"<fitwright model of {self._NOUN}, from {told.source_line(self._core.source)}>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def _answers(self, batch: Batch) -> pl.DataFrame:
        raise NotImplementedError

    def _figures(self) -> dict[str, Any]:
        raise NotImplementedError

    def _sight(self, batch: Batch, numbers: np.ndarray, shows_rows: bool) -> "Sight":
        raise NotImplementedError

    def _page(self, sight: "Sight | None") -> "Page":
        raise NotImplementedError


def _pages() -> Any:
    from fitwright.reports.pages import unlabelled_pages

    return unlabelled_pages


class Segments(Unlabelled[SegmentModel]):
    """From `fitwright.cluster`. `predict` gives each row's segment, numbered from the largest."""

    _NOUN = "segments"

    @property
    def count(self) -> int:
        """1 if the data has no clusters."""
        return len(self._core.profiles)

    def summary(self) -> str:
        """The verdict, and each segment's rule and typical values."""
        return words.printable(told.segments_text(self._core))

    def _answers(self, batch: Batch) -> pl.DataFrame:
        return answers.segments_of(self._core, batch)

    def _figures(self) -> dict[str, Any]:
        core, chosen = self._core, self._core.chosen
        return {
            "verdict": " ".join(told.segments_verdict(core)),
            "clusters": self.count if chosen else 0,
            "method": chosen and chosen.method,
            "separation": chosen and chosen.kind,
            "stability": chosen and chosen.stability,
            "segments": [{"segment": at + 1, **plain_data.of(each)} for at, each in enumerate(core.profiles)],
            "subsegments": [
                {"subsegment": name, **plain_data.of(each)}
                for name, each in zip(core.leaf_names, core.leaf_profiles, strict=False)
            ],
            "tried": core.tried,
        }

    def _sight(self, batch: Batch, numbers: np.ndarray, shows_rows: bool) -> "Sight":
        return _pages().Sight(self._flat(batch), self._answers(batch)["prediction"].to_numpy() - 1)

    def _page(self, sight: "Sight | None") -> "Page":
        return _pages().segments_page(self._core, sight, self.notes)


class Reduction(Unlabelled[ReductionModel]):
    """From `fitwright.reduce`. `predict` gives each row's coordinates."""

    _NOUN = "coordinates"

    def summary(self) -> str:
        """The variance that each coordinate accounts for, and the columns that it goes with."""
        return words.printable(told.reduction_text(self._core))

    def _answers(self, batch: Batch) -> pl.DataFrame:
        return answers.coordinates_of(self._core, batch)

    def _figures(self) -> dict[str, Any]:
        core = self._core
        return {
            "verdict": " ".join(told.reduction_verdict(core)),
            "method": core.method,
            "coordinates": core.names,
            "explained_variance": core.shares,
            "explained_by_column": core.explained,
            "loadings": core.loadings,
            "trustworthiness": core.neighbourly,
        }

    def _sight(self, batch: Batch, numbers: np.ndarray, shows_rows: bool) -> "Sight":
        return _pages().Sight(self._answers(batch).drop("notes").to_numpy(), numbers)

    def _page(self, sight: "Sight | None") -> "Page":
        return _pages().reduction_page(self._core, sight, self.notes)


class Detector(Unlabelled[DetectorModel]):
    """From `fitwright.anomalies`. `predict` gives a score, `is_anomaly`, `rarity`, and the `reasons` for a flag."""

    _NOUN = "anomalies"

    def explain(self, data: Any, reasons: int = 3, **reading: Any) -> pl.DataFrame:
        """What `predict` gives, with reasons for every row, and `blame_<column>`: the score that each cell adds."""
        return whole(self._explanations(data, reasons, reading))

    def explain_to_file(self, data: Any, out: PathLike, reasons: int = 3, **reading: Any) -> dict[str, Any]:
        """Writes what `explain` returns."""
        return self._write(self._explanations(data, reasons, reading), out, data)

    def _explanations(self, data: Any, reasons: Any, reading: dict[str, Any]) -> Frames:
        if type(reasons := plain(reasons)) is not int or reasons < 0:
            raise InputError(f"--reasons must be a whole number, 0 or more, not {reasons!r}.")
        if reading.get("effort") == 1:  # the command line's default, for a model with a target
            del reading["effort"]
        return self._frames(data, reading, lambda batch: answers.oddness_of(self._core, batch, reasons))

    def summary(self) -> str:
        """How many rows are flagged, and for which columns."""
        return words.printable(told.detector_text(self._core))

    def _answers(self, batch: Batch) -> pl.DataFrame:
        return answers.oddness_of(self._core, batch)

    def _figures(self) -> dict[str, Any]:
        facts = {
            name: getattr(self._core, name) for name in ("is_clean", "false_alarms", "threshold", "flagged", "culprits")
        }
        return {"verdict": " ".join(told.detector_verdict(self._core)), **facts}

    def _sight(self, batch: Batch, numbers: np.ndarray, shows_rows: bool) -> "Sight":
        """Without `shows_rows`, the reasons name only the columns."""
        scores = self._answers(batch)["prediction"].to_numpy()
        top = np.sort(np.argsort(-scores, kind="stable")[:ODDEST])
        table = replace(
            batch.table, values={name: cells[top] for name, cells in batch.table.values.items()}, rows=len(top)
        )
        found = answers.oddness_of(self._core, replace(batch, raw=batch.raw.take(top), table=table), 3, shows_rows)
        oddest = sorted(zip(scores[top], numbers[top], found["reasons"], strict=True), key=lambda each: -each[0])
        rows = [[f"{number:,}", why or "", words.number(score)] for score, number, why in oddest]
        return _pages().Sight(self._flat(batch), scores, rows)

    def _page(self, sight: "Sight | None") -> "Page":
        return _pages().detector_page(self._core, sight, self.notes)
