"""Tests of the HTML templates."""

import pytest
from jinja2 import UndefinedError

from lastfm_clusters.reports.templating import render_page


def test_title_and_data_are_escaped():
    page = render_page("steps.html", "<b>\x1b", {"name": "</script>"})
    assert "<title>&lt;b&gt;\ufffd</title>" in page[:512]
    assert '{"name":"\\u003c/script>"}' in page


def test_missing_template_variable_raises():
    with pytest.raises(UndefinedError, match="figures"):
        render_page("report.html", "title", {}, has_feed=False)
