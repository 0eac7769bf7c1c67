from nbgrader.api import Gradebook


def nbgraders_gradebook(course):
    """A course's gradebook as Formgrader sees it."""
    return Gradebook(course.directory.db_url, course.directory.course_id)
