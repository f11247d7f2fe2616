"""Atomic replacement of a set of files."""

import pytest

from lastfm_clusters.fileio import replace_files


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def test_rollback_restores_replaced_file_and_removes_created_file(tmp_path):
    directory = tmp_path / "out"
    directory.mkdir()
    (directory / "replaced.txt").write_text("old")
    contents = {"replaced.txt": "new", "created.txt": "new"}
    with pytest.raises(RuntimeError), replace_files(directory, contents):
        assert read_files(directory).items() >= contents.items()
        raise RuntimeError("commit failed")
    assert read_files(directory) == {"replaced.txt": "old"}
