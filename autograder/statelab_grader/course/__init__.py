"""A course folder: its settings, gradebook, students, deadlines and scores."""
