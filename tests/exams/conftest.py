from support.courses import course, pristine_course, sandbox

__all__ = ["course", "pristine_course", "sandbox"]
