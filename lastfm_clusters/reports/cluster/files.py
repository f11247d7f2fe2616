"""The set of files that make up a report."""

from ...analysis.results import ClusteringResult
from ..figures.svg import render_responsive_figure
from .exports import render_genres_csv, render_history_csv, render_report_csv, render_report_json, render_tree_json
from .html import create_figure_renderers, render_report_page
from .text import render_report_text


def render_report_files(result: ClusteringResult) -> dict[str, str]:
    """Return the content of each report file by file name, in write order."""
    renderers = create_figure_renderers(result)
    # report.json is first, because it marks the others as output files even if the run is killed after it.
    files = {"report.json": render_report_json(result)}
    if result.fetched_at:
        files["history.csv"] = render_history_csv(result)
        files["genres.csv"] = render_genres_csv(result)
    files["report.txt"] = render_report_text(result)
    files["report.csv"] = render_report_csv(result)
    files["report.html"] = render_report_page(result, renderers)
    files["tree.json"] = render_tree_json(result)
    return files | {f"{name}.svg": render_responsive_figure(render) for name, render in renderers.items()}
