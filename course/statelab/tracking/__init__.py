"""A learner's progress: the stored results of checks, and which of them are still valid."""
