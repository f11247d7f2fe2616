"""Deferred execution of imported modules."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

from lastfm_clusters.__main__ import defer_imports


def test_only_deferred_modules_execute_on_first_attribute_access(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    for name in ("deferred_module", "eager_module"):
        (tmp_path / f"{name}.py").write_text("print(__name__)\nVALUE = 7\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())
    defer_imports(["deferred_module", "missing_module"])

    module = import_module("deferred_module")
    import_module("eager_module")
    assert capsys.readouterr().out == "eager_module\n"
    assert module.VALUE == 7
    assert capsys.readouterr().out == "deferred_module\n"
    with pytest.raises(ModuleNotFoundError):
        import_module("missing_module")
