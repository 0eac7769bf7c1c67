"""Generated problems, for practice and for exams. docs/problems.md says how to add a shape."""
