from support.courses import course, pristine_course

__all__ = ["course", "pristine_course"]
