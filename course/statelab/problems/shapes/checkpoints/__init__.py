"""The shapes of graph for problems on checkpoints."""
