"""Confines submitted code. `client` and `watch` run in the grader; `server` or `single` apart."""
