"""Scores and reports. They know nothing of audio or of methods."""
