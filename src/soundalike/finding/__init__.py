"""Find calls from examples, by matching keypoints. It knows nothing of the index."""

from soundalike.finding.detections import THRESHOLD, find_calls, score_of
from soundalike.finding.examples import Example, read_examples
from soundalike.finding.query import Query

__all__ = ["THRESHOLD", "Example", "Query", "find_calls", "read_examples", "score_of"]
