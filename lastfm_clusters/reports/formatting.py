"""Formatting of numbers, labels, headings and attributions, shared by every output format."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from typing import Any, NamedTuple

from ..analysis.changes import SizeChange
from ..analysis.comparison import SharedCluster
from ..analysis.results import ReportMetadata
from ..models import LASTFM, MUSICBRAINZ, ChartRun, Cluster, DateRange
from ..text import sanitize_text
from .layout import measure_width, wrap_text

FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


def format_number(value: float) -> str:
    """Return `value` as an integer with separators from 1,000 to 1e15, else with 4 significant digits."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def format_weight(weight: float) -> str:
    """Return a tag weight as an integer, or with 2 significant digits if it is below 1."""
    return f"{weight:,.0f}" if weight >= 1 else f"{weight:.2g}"


def format_cluster_label(cluster: Cluster | SharedCluster | SizeChange) -> str:
    """Return the id and name, as in "3. jazz"."""
    return f"{cluster.id}. {cluster.name}"


def format_timestamp(timestamp: str) -> str:
    """Return an ISO 8601 UTC timestamp as "YYYY-MM-DD HH:MM UTC"."""
    return f"{timestamp[:10]} {timestamp[11:16]} UTC"


def describe_provenance(metadata: ReportMetadata) -> list[str]:
    """Return the source's note and a sentence with its fetch time, omitting whichever is missing."""
    sentences = [metadata.note] if metadata.note else []
    if metadata.fetched_at:
        sentences.append(f"Fetched {format_timestamp(metadata.fetched_at)}.")
    return sentences


def format_source_name(metadata: ReportMetadata) -> str:
    """Return the source's name for a heading, with its period if it has one: "me.zip, 2024"."""
    return f"{metadata.source}, {format_period(metadata.period)}" if metadata.period else metadata.source


def format_period(period: DateRange) -> str:
    """Return `period` in its largest whole unit: "2024", "2024-03 to 2024-08" or "2024-03-04 to 2024-03-10"."""
    first, last = period
    if first.endswith("-01-01") and last.endswith("-12-31"):
        first, last = first[:4], last[:4]
    elif first.endswith("-01") and (date.fromisoformat(last) + timedelta(1)).day == 1:
        first, last = first[:7], last[:7]
    return first if first == last else f"{first} to {last}"


def format_source_label(metadata: ReportMetadata) -> str:
    """Return the source's name with its disclaimer, if any, for the data files."""
    return f"{metadata.source}: {metadata.note}" if metadata.note else metadata.source


def format_header(title_prefix: str, *sources: ReportMetadata, title: str | None = None) -> list[str]:
    """Return the lines of an underlined `title`, or else of one that names `sources`, followed by their provenance."""
    lines = wrap_text(title or f"{title_prefix} {' and '.join(map(format_source_name, sources))}")
    lines.append("=" * max(map(measure_width, lines)))
    for metadata in sources:
        provenance = " ".join(describe_provenance(metadata))
        if provenance:
            lines += wrap_text(f"{metadata.source}: {provenance}" if len(sources) > 1 else provenance)
    return lines


def get_attributions(*sources: ReportMetadata) -> dict[str, str]:
    """Map each statement of a data provider and its license to the provider's URL, or to ""."""
    urls = {}
    for metadata in sources:
        if metadata.kind == "listenbrainz":
            urls["Listens from ListenBrainz, under CC0"] = "https://listenbrainz.org"
        if metadata.kind == "user" and metadata.tags_from != LASTFM:
            urls["Plays from Last.fm, for non-commercial use"] = "https://www.last.fm"
        if metadata.tags_from == MUSICBRAINZ:
            urls["Tags from MusicBrainz, under CC BY-NC-SA 3.0"] = "https://musicbrainz.org"
        elif metadata.tags_from == LASTFM:
            subject = "Tags" if metadata.kind == "file" else "Artists and tags"
            urls[f"{subject} from Last.fm, for non-commercial use"] = "https://www.last.fm"
        else:
            urls[(metadata.note or f"Data from {metadata.source}").rstrip(".")] = ""
    return urls


def format_attribution(*sources: ReportMetadata) -> str:
    """Return the data providers, licenses and URLs of `sources` as sentences."""
    return " ".join(
        f"{statement} ({url})." if url else f"{statement}." for statement, url in get_attributions(*sources).items()
    )


def select_fields(value: object, *names: str) -> dict[str, Any]:
    """Return the attributes `names` of `value` as a JSON object."""
    return {name: getattr(value, name) for name in names}


def serialize_tuples(items: Iterable[NamedTuple]) -> list[dict[str, Any]]:
    """Return named tuples, whose fields are documented JSON keys, as objects."""
    return [item._asdict() for item in items]


def serialize_chart_run(run: ChartRun | None) -> dict[str, Any] | None:
    """Return the value of an artist's JSON key `chart_run`."""
    return run and select_fields(run, "first", "last", "peak", "snapshots")


def serialize_source(metadata: ReportMetadata) -> dict[str, Any]:
    """Return the JSON keys that name the data's origin."""
    return {"source": metadata.source, "note": metadata.note, "credit": format_attribution(metadata)}


def format_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV in which no text cell can act as a formula."""
    # Most cells repeat from row to row.
    escape_cell = cache(_escape_cell)
    buffer = io.StringIO()
    buffer.write(",".join(header) + "\n")
    # Quoting all text keeps a name in one cell even if a spreadsheet splits at semicolons.
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([escape_cell(cell) if type(cell) is str else cell for cell in row] for row in rows)
    return buffer.getvalue()


def _escape_cell(cell: str) -> str:
    """Sanitize `cell`, and prefix an apostrophe if a spreadsheet would evaluate it as a formula."""
    text = sanitize_text(cell)
    return "'" + text if text.lstrip().startswith(FORMULA_PREFIXES) else text
