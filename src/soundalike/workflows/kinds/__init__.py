"""The recurring kinds of call in a folder that has no labels."""

from soundalike.workflows.kinds.listing import Kind, kinds_of_call

__all__ = ["Kind", "kinds_of_call"]
