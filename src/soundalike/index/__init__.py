"""A folder's stored signatures and labels: keeping them up to date, and searching them."""

from soundalike.index.estimate import Estimate
from soundalike.index.filters import Filter
from soundalike.index.hits import Call, Count, Hit, count_hits
from soundalike.index.index import Index
from soundalike.index.recordings import Recording
from soundalike.index.update import Update

__all__ = ["Call", "Count", "Estimate", "Filter", "Hit", "Index", "Recording", "Update", "count_hits"]
