"""Giving each file or segment one label."""
