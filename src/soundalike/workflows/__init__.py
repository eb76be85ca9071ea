"""Whole jobs, each joining the layers below into one call."""
