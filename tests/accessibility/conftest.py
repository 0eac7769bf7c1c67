from viewer.embedding import outside_any_shell

__all__ = ["outside_any_shell"]
