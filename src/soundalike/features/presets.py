"""Features joined side by side, and the usual sets of them."""

from soundalike.graph import Node, feature


@feature
def stack(*frames: Node) -> Node:
    """The columns of several features side by side (Serizel et al. 2017, 3.2).

    The features must share a clock. Steps that they have in common run once, and a column name that
    repeats is numbered, as in `mel_0.2`.
    """
    return frames[0].stack(*frames[1:])
