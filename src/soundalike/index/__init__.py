"""A folder's stored signatures: keeping them up to date, and searching them."""

from soundalike.index.index import Index
from soundalike.index.search import Hit
from soundalike.index.store import FileStatus
from soundalike.index.update import Update

__all__ = ["FileStatus", "Hit", "Index", "Update"]
