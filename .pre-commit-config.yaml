# The linters of `make lint`, from the same environment, so that their versions can't differ.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy, import-linter, ESLint and tsc
        entry: make lint
        language: system
        pass_filenames: false
        files: \.(py|js|mjs|ts|json|toml|importlinter)$
