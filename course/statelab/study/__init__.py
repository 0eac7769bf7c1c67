"""A learner's own folder of notebooks: making it, running it again, and translating it."""
