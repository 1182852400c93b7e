"""Readers of other tools' recordings, in our signs and units."""
