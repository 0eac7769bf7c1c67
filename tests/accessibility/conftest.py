from support.courses import course, pristine_course, sandbox
from viewer.embedding import outside_any_shell

__all__ = ["course", "outside_any_shell", "pristine_course", "sandbox"]
