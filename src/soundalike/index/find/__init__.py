"""Finding calls in an index: gathering the examples, and matching them against its keypoints."""
