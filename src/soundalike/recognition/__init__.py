"""Learning to name sounds: the classifier and the detector, their training and their use."""
