"""feed.xml: an Atom feed with an entry for each recent snapshot of a service's list."""

import html
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from ...analysis.results import ClusteringResult
from ...text import format_count, format_truncated_list, sanitize_text
from ..changes import REGROUPED_NOTE, ChangeBlock, ChangeItem, ChangeSection, build_change_blocks
from ..formatting import format_attribution, format_source_name
from ..templating import render_template
from .summary import sort_clusters_by_share

# The items of each line of an entry. The others are only counted.
MAX_LINE_ITEMS = 12
# The sections that an entry leaves to the page.
OMITTED_LABELS = ("Fallers", "Moved", "Lost all tags", "Gained tags", "Clusters")

# The keys are part of the store's format. Names stay apart from the text, so that a later skip can remove one.
FeedEntry = Mapping[str, Any]


def build_feed_entry(result: ClusteringResult) -> FeedEntry:
    """Return the entry for `result`'s snapshot: its changes, or its clusters if it is the history's first."""
    clusters = [ChangeItem(item.name, format_count(item.size, "artist")) for item in sort_clusters_by_share(result)]
    first_block = ChangeBlock("The first snapshot", [ChangeSection("Groups", clusters, 0, lists_artists=False)])
    blocks = [
        {
            "heading": block.heading,
            # That note explains the Moved section, which an entry omits.
            "note": "" if block.note == REGROUPED_NOTE else block.note,
            "sections": [
                [section.label, section.lists_artists, [[item.name, item.detail] for item in section.items]]
                for section in block.sections
                if section.label not in OMITTED_LABELS
            ],
        }
        for block in (build_change_blocks(result, is_brief=True) if result.changes else [first_block])
    ]
    first_seen = result.history[-1].first_seen
    title = format_source_name(result) if result.period else f"{result.source}, {first_seen[:10]}"
    return {"title": title, "updated": first_seen, "blocks": blocks}


def render_feed(result: ClusteringResult, source_key: str, entries: Mapping[int, FeedEntry]) -> str:
    """Return feed.xml. `entries` are by snapshot id, the newest first."""
    feed_id = uuid.uuid5(uuid.NAMESPACE_URL, f"lastfm-clusters:{source_key}:{result.options.history_key}")
    items = [
        {
            "id": uuid.uuid5(feed_id, f"{snapshot_id}:{entry['updated']}").urn,
            "title": sanitize_text(entry["title"]),
            "updated": entry["updated"],
            "summary": "".join(_iter_entry_markup(result, entry)),
        }
        for snapshot_id, entry in entries.items()
    ]
    title, rights = sanitize_text(result.title or f"Changes in {result.source}"), format_attribution(result)
    return render_template("feed.xml", id=feed_id.urn, title=title, rights=rights, entries=items)


def _iter_entry_markup(result: ClusteringResult, entry: FeedEntry) -> Iterator[str]:
    for block in entry["blocks"]:
        yield f"<h3>{block['heading']}</h3>" + (f"<p>{block['note']}</p>" if block["note"] else "")
        for label, lists_artists, items in block["sections"]:
            texts = [str(ChangeItem(*item)) for item in items if not (lists_artists and result.is_hidden(item[0]))]
            if line := sanitize_text(format_truncated_list(texts, MAX_LINE_ITEMS)):
                yield f"<p><b>{label}:</b> {html.escape(line)}</p>"
