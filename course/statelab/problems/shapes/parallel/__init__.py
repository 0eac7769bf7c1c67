"""The shapes of graph for problems on parallel writes."""
