"""tree.svg: a radial tree of clusters, genres and artists on three concentric rings.

Labels run along the radius, and links bend only between the rings, so no link crosses a label.
Angles are in radians. A slot is the angle that one artist's label occupies.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...analysis.results import ClusteringResult
from ...models import Cluster
from ..cluster.summary import (
    describe_result,
    format_report_title,
    group_artists_by_genre,
    list_notes,
    sort_artists_by_popularity,
    sort_clusters_by_share,
)
from ..formatting import format_attribution
from ..layout import truncate_text, wrap_items
from . import svg

MAX_LEAVES = 160
MAX_NAME_CHARACTERS = 36
MAX_GENRE_CHARACTERS = 22
CLUSTER_FONT_SIZE = 14
GENRE_FONT = {"font_size": svg.LABEL_FONT_SIZE, "font_style": "italic"}
# Genres and clusters lie on smaller rings, so their labels need more than one slot.
MIN_GENRE_SLOTS = 1.7
MIN_CLUSTER_SLOTS = 5
GENRE_PADDING_SLOTS = 0.4
CLUSTER_PADDING_SLOTS = 1
# In pixels.
LABEL_ARC_LENGTH = 15.5
RING_GAP = 26
MIN_LABEL_RADIUS = 70
INDENT_WIDTH = 18


@dataclass(frozen=True)
class _GenreNode:
    label: str
    leaves: list[str]

    @property
    def slots(self) -> float:
        return max(len(self.leaves) + GENRE_PADDING_SLOTS, MIN_GENRE_SLOTS)


@dataclass(frozen=True)
class _ClusterNode:
    label: str
    color: str
    genres: list[_GenreNode]

    @property
    def genre_slots(self) -> float:
        return sum(genre.slots for genre in self.genres)

    @property
    def slots(self) -> float:
        return max(self.genre_slots + CLUSTER_PADDING_SLOTS, MIN_CLUSTER_SLOTS)


class _Geometry:
    """The smallest ring radii at which no labels of `nodes` overlap."""

    def __init__(self, nodes: Sequence[_ClusterNode]) -> None:
        genres = [genre for node in nodes for genre in node.genres]
        leaves = [leaf for genre in genres for leaf in genre.leaves]
        cluster_width = max(svg.estimate_text_width(node.label, CLUSTER_FONT_SIZE) for node in nodes)
        genre_width = max(svg.estimate_text_width(genre.label, svg.LABEL_FONT_SIZE) for genre in genres) + 14
        leaf_width = max(svg.estimate_text_width(leaf, svg.LABEL_FONT_SIZE) for leaf in leaves)
        self.slot_angle = math.tau / sum(node.slots for node in nodes)
        # At this radius a label fills one slot, and at 1/n of it, n slots.
        slot_radius = LABEL_ARC_LENGTH / self.slot_angle
        self.cluster_radius = max(MIN_LABEL_RADIUS, slot_radius / min(node.slots for node in nodes)) + cluster_width
        self.genre_radius = max(self.cluster_radius + RING_GAP, slot_radius / MIN_GENRE_SLOTS) + genre_width
        self.leaf_radius = max(self.genre_radius + RING_GAP, slot_radius)
        self.figure_radius = self.leaf_radius + leaf_width + 16


def render_tree_svg(result: ClusteringResult, width: int) -> str:
    """Return the tree: indented if `width` is narrow, and otherwise radial, at the size that its labels need.

    With more than MAX_LEAVES artists, it shows the most popular ones.
    """
    # Half of a large tree's slots are reserved for padding and for the "and N more" leaves.
    leaf_limit = MAX_LEAVES if len(result.artists) <= MAX_LEAVES else MAX_LEAVES // 2
    top_names = {artist.name for artist in sort_artists_by_popularity(result.artists)[:leaf_limit]}
    nodes = [_build_cluster_node(cluster, top_names) for cluster in sort_clusters_by_share(result)]
    body, size = _draw_indented_tree(nodes, width) if width <= svg.NARROW_WIDTH else _draw_radial_tree(nodes)
    title, subtitle = format_report_title(result), " ".join([describe_result(result), *list_notes(result)])
    return svg.render_figure(title, subtitle, body, size, format_attribution(result))


def _draw_radial_tree(nodes: Sequence[_ClusterNode]) -> tuple[list[str], tuple[float, float]]:
    geometry = _Geometry(nodes)
    elements = []
    start_slot = 0.0
    for node in nodes:
        # The first cluster starts at the top.
        angle = (start_slot + node.slots / 2) * geometry.slot_angle - math.pi / 2
        elements += _draw_cluster(node, angle, geometry)
        start_slot += node.slots
    radius = geometry.figure_radius
    group = svg.create_element("g", "".join(elements), transform=f"translate({radius:.0f} {radius:.0f})")
    return [group], (2 * radius, 2 * radius)


def _draw_indented_tree(nodes: Sequence[_ClusterNode], width: int) -> tuple[list[str], tuple[float, float]]:
    elements, y = [], 0.0
    cluster_x, genre_x, leaf_x = (svg.MARGIN + INDENT_WIDTH * depth for depth in range(3))
    for node in nodes:
        y += 1.5 * svg.LINE_HEIGHT
        elements.append(svg.draw_text(cluster_x, y, node.label, font_weight="bold"))
        connector_top = y + svg.LINE_HEIGHT / 2
        for genre in node.genres:
            y += svg.LINE_HEIGHT + 4
            elements.append(
                svg.draw_path(f"M{cluster_x + 4},{connector_top}V{y}H{genre_x - 4}", node.color, stroke_width=2)
            )
            elements.append(svg.draw_text(genre_x, y, genre.label, font_style="italic"))
            for line in wrap_items(genre.leaves, max_width=int((width - leaf_x) / svg.estimate_text_width("x"))):
                y += svg.LINE_HEIGHT
                elements.append(svg.draw_text(leaf_x, y, line))
    return elements, (width, y + svg.LINE_HEIGHT)


def _build_cluster_node(cluster: Cluster, top_names: set[str]) -> _ClusterNode:
    """Return a subtree of the cluster's most popular artist and those in `top_names`, which counts the rest."""
    shown_names = top_names | {sort_artists_by_popularity(cluster.artists)[0].name}
    genres = []
    for genre, artists in group_artists_by_genre(cluster).items():
        if leaves := [truncate_text(item.name, MAX_NAME_CHARACTERS) for item in artists if item.name in shown_names]:
            genres.append(_GenreNode(truncate_text(genre, MAX_GENRE_CHARACTERS), leaves))
    if omitted_count := cluster.size - sum(len(genre.leaves) for genre in genres):
        genres.append(_GenreNode("…", [f"and {omitted_count:,} more"]))
    return _ClusterNode(truncate_text(cluster.name, MAX_NAME_CHARACTERS), svg.get_color(cluster.color_index), genres)


def _draw_cluster(node: _ClusterNode, angle: float, geometry: _Geometry) -> list[str]:
    label_radius = geometry.cluster_radius - svg.estimate_text_width(node.label, CLUSTER_FONT_SIZE) - 8
    links = [f"M0,0L{_format_point(angle, label_radius)}"]
    dots = [_draw_dot(angle, geometry.cluster_radius, 4.5, node.color)]
    labels = [_draw_label(node.label, angle, geometry.cluster_radius - 8, outward=False, font_weight="bold")]
    font_size = svg.LABEL_FONT_SIZE
    start_slot = -node.genre_slots / 2
    for genre in node.genres:
        genre_angle = angle + (start_slot + genre.slots / 2) * geometry.slot_angle
        start_slot += genre.slots
        label_radius = geometry.genre_radius - svg.estimate_text_width(genre.label, font_size) - 10
        links.append(_format_link(angle, geometry.cluster_radius, genre_angle, label_radius))
        dots.append(_draw_dot(genre_angle, geometry.genre_radius, 3, node.color))
        labels.append(_draw_label(genre.label, genre_angle, geometry.genre_radius - 7, outward=False, **GENRE_FONT))
        for index, leaf in enumerate(genre.leaves):
            leaf_angle = genre_angle + (index - (len(genre.leaves) - 1) / 2) * geometry.slot_angle
            links.append(_format_link(genre_angle, geometry.genre_radius, leaf_angle, geometry.leaf_radius))
            labels.append(_draw_label(leaf, leaf_angle, geometry.leaf_radius + 5, outward=True, font_size=font_size))
    return [svg.draw_path("".join(links), node.color, stroke_width=1.3), *dots, *labels]


def _draw_dot(angle: float, radius: float, dot_radius: float, color: str) -> str:
    return svg.create_element(
        "circle", cx=radius * math.cos(angle), cy=radius * math.sin(angle), r=dot_radius, fill=color
    )


def _draw_label(text: str, angle: float, radius: float, *, outward: bool, **attributes: object) -> str:
    """Return radial text that extends outward or inward from `radius`, and is never upside down."""
    is_left_half = math.cos(angle) < 0
    degrees = math.degrees(angle) - 180 if is_left_half else math.degrees(angle)
    x = -radius if is_left_half else radius
    anchor = "end" if is_left_half == outward else "start"
    return svg.draw_text(x, 0, text, transform=f"rotate({degrees:.2f})", text_anchor=anchor, **attributes)


def _format_link(start_angle: float, start_radius: float, end_angle: float, end_radius: float) -> str:
    """Return path data that runs outward, along an arc between the rings, and outward again."""
    arc_radius = start_radius + RING_GAP / 2
    sweep_flag = int(end_angle > start_angle)
    return (
        f"M{_format_point(start_angle, start_radius)}L{_format_point(start_angle, arc_radius)}"
        f"A{arc_radius:.1f},{arc_radius:.1f} 0 0 {sweep_flag} {_format_point(end_angle, arc_radius)}"
        f"L{_format_point(end_angle, end_radius)}"
    )


def _format_point(angle: float, radius: float) -> str:
    return f"{radius * math.cos(angle):.1f},{radius * math.sin(angle):.1f}"
