"""Recordings cut into parts and segments, and the one runner that works through them."""
