"""What each command does, from the course folder to its result."""
