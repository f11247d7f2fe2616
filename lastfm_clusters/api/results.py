"""The results that the library returns, with their methods for DataFrames and notebooks."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..analysis import timeline
from ..analysis.changes import Changes, PreviousPeriod, Trend
from ..analysis.features import build_feature_rows
from ..analysis.results import AppliedOptions, ClusteringResult
from ..exceptions import InputError
from ..models import Artist, Cluster, DateRange, Tags
from ..readers.parsers.memory import validate_tags
from ..reports.cluster.exports import REPORT_COLUMNS, REPORT_FORMAT, iter_report_rows
from ..reports.cluster.html import create_figure_renderers, render_report_page
from ..reports.formatting import format_attribution
from ..reports.timeline import TIMELINE_COLUMNS, iter_timeline_rows
from ..tags.filter import TagFilterSummary

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Timeline(timeline.Timeline):
    """A listening history, split by period and by cluster.

    Attributes:
        by: The period length: "year" or "month".
        periods: Every period from the first play to the last, each with `period`, `plays`, `clusters`,
            `unclustered`, `total_plays`, `top_genre`, `top_artist` and `distinctive_genre`.
    """

    def to_frame(self) -> "pandas.DataFrame":
        """Return the rows of the timeline's CSV as a DataFrame: one for each period and cluster."""
        return _build_frame(iter_timeline_rows(self), TIMELINE_COLUMNS).astype({"cluster": "Int64", "share": float})


@dataclass(frozen=True, eq=False)
class Report:
    """A clustering, with the attributes of report.json. A notebook displays it as the report's page.

    Attributes:
        clusters: The clusters, largest first, each with `id`, `name`, `genres`, `centroid` and `artists`.
        artists: The clustered artists, in the source's order.
        unclustered: The artists who were left out, each with a `reason`.
        changes: The differences from the previous clustering in the history, or None.
        settings: The options that were applied.
        sse: The sum of squared distances to the centroids, in the clustered feature space.
        silhouette: The mean silhouette, or None if k is 1 or the number of artists.
        credit: The attribution of the data, with its license.
    """

    format: ClassVar[int] = REPORT_FORMAT
    source: str
    note: str | None
    fetched_at: str | None
    period: DateRange | None
    total_plays: int | None
    tags_from: str | None
    settings: AppliedOptions
    sse: float
    silhouette: float | None
    silhouette_sample: int | None
    clusters: Sequence[Cluster]
    artists: Sequence[Artist] = field(repr=False)
    unclustered: Sequence[Artist] = field(repr=False)
    discoveries: Sequence[str] | None = field(repr=False)
    trend: Trend | None = field(repr=False)
    previous_period: PreviousPeriod | None = field(repr=False)
    changes: Changes | None = field(repr=False)
    corrections: Mapping[str, str] = field(repr=False)
    tags: TagFilterSummary = field(repr=False)
    credit: str
    _result: ClusteringResult = field(repr=False)

    @classmethod
    def from_result(cls, result: ClusteringResult) -> Self:
        """Return the public attributes of `result`."""
        values: dict[str, Any] = {"credit": format_attribution(result), "_result": result}
        values["discoveries"] = result.discoveries and [artist.name for artist in result.discoveries]
        if result.is_service_list:
            values |= {name: _attach_chart_runs(result, getattr(result, name)) for name in ("artists", "unclustered")}
            values["clusters"] = [replace(c, artists=_attach_chart_runs(result, c.artists)) for c in result.clusters]
        return cls(
            **{item.name: getattr(result, item.name) for item in fields(cls) if item.name not in values}, **values
        )

    def to_frame(self) -> "pandas.DataFrame":
        """Return the rows of report.csv as a DataFrame, without the escaping that spreadsheets need."""
        frame = _build_frame(iter_report_rows(self._result), REPORT_COLUMNS)
        return frame.astype({"cluster": "Int64", "plays": "Int64", "rank": "Int64", "distance": float})

    def timeline(self, by: str | None = None) -> Timeline:
        """Split the source's dated plays by period and by the clusters of this report.

        Args:
            by: "year" or "month". By default, months if the bulk of the plays spans up to three years.

        Raises:
            InputError: If the source has no dated plays.
        """
        return Timeline(**vars(timeline.build_timeline(self._result, by)))

    def predict(self, tags: Tags) -> int:
        """Return the id of the cluster that is nearest to a new artist.

        Args:
            tags: The artist's tags and their weights. They are filtered and weighted like the members'.

        Raises:
            InputError: If `tags` is malformed, or shares no feature with the clustered artists.
        """
        result = self._result
        tag_filter = replace(result.filtered.tag_filter, requires_genre=False)
        artists = tag_filter.filter_artists([Artist("", tags=validate_tags(tags, "The artist"))])
        if artists[0].reason:
            raise InputError(
                f"None of these tags has a positive weight and passes the filters: {list(tags.keys())!r:.200}. "
                "Junk tags, ignore_tags and tags outside top_tags are dropped."
            )
        rows = build_feature_rows(tag_filter, artists)
        if rows[0].keys().isdisjoint(result.dataset.table.features):
            raise InputError(
                f"No clustered artist has any of these tags, or a related genre: {list(tags.keys())!r:.200}."
            )
        return self.clusters[int(result.dataset.predict(rows, result.labels)[0])].id

    def _repr_html_(self) -> str:
        page = html.escape(render_report_page(self._result, create_figure_renderers(self._result)))
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe sandbox="allow-scripts allow-popups allow-downloads" style="{style}" srcdoc="{page}"></iframe>'


def _attach_chart_runs(result: ClusteringResult, artists: Sequence[Artist]) -> list[Artist]:
    return [artist._replace(chart_run=result.get_chart_run(artist)) for artist in artists]


def _build_frame(rows: Iterable[Sequence[object]], columns: Sequence[str]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_frame needs pandas. Install it with: pip install pandas") from error
    return pandas.DataFrame(list(rows), columns=list(columns))
