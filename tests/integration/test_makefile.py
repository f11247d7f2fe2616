"""The Makefile's setup and housekeeping targets."""

import re
import subprocess

from tests.helpers import PROJECT_ROOT
from tests.integration.files import write_file


def test_make_recreates_venv_of_old_python():
    for name in ("Makefile", "pyproject.toml"):
        write_file(name, (PROJECT_ROOT / name).read_text())
    for name in (".venv/bin/python", ".venv/bin/pip", "old"):
        write_file(name, "#!/bin/sh\nexit 1\n").chmod(0o755)
    write_file("new", '#!/bin/sh\n[ "$2" != venv ] || cp new .venv/bin/python\n').chmod(0o755)
    result = subprocess.run(["make", "fetch", "PYTHON=./old"], capture_output=True, text=True)
    assert result.returncode and "Python 3.11 or later" in result.stderr
    assert subprocess.run(["make", "fetch", "PYTHON=./new"], capture_output=True).returncode == 0


def test_make_help_lists_every_target():
    makefile = (PROJECT_ROOT / "Makefile").read_text()
    write_file("Makefile", makefile)
    output = subprocess.check_output(["make", "help"], text=True)
    expected = re.search(r"^\.PHONY: (.*)", makefile, re.MULTILINE)[1].split()
    assert re.findall(r"^make (\S+)", output, re.MULTILINE) == expected


def test_make_clean_deletes_caches_and_keeps_user_data():
    write_file("Makefile", (PROJECT_ROOT / "Makefile").read_text())
    kept_names = [".env", "data/store.sqlite", "data/__pycache__/x", ".venv/.run", "lastfm_clusters/api.py"]
    cache_names = [".coverage", ".mypy_cache/x", "benchmarks/__pycache__/x", "tests/store/__pycache__/x"]
    kept_paths = [write_file(name, "") for name in kept_names]
    cache_paths = [write_file(name, "") for name in cache_names]
    subprocess.run(["make", "clean"], check=True)
    assert all(path.exists() for path in kept_paths)
    assert not any(path.exists() for path in cache_paths)
