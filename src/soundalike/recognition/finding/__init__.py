"""Find calls from examples, by matching keypoints. It knows nothing of the index."""

from soundalike.recognition.finding.detections import THRESHOLD, find_calls, score_of
from soundalike.recognition.finding.examples import Example, read_examples
from soundalike.recognition.finding.query import Query

__all__ = ["THRESHOLD", "Example", "Query", "find_calls", "read_examples", "score_of"]
