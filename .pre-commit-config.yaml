# The hooks run the tools in .venv, so they match `make lint`, which also installs them.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^(lastfm_clusters/.*\.py|pyproject\.toml)$
        pass_filenames: false
      - id: import-linter
        name: import-linter
        entry: .venv/bin/lint-imports --no-logo
        language: system
        files: ^(lastfm_clusters/.*\.py|pyproject\.toml)$
        pass_filenames: false
