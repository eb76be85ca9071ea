"""Salient points of a spectrogram and the patches around them, which Cauchi et al. (2013) propose to match."""
