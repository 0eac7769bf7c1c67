"""A package for each topic, and in it a module and a template for each shape of graph."""
