"""Recorded frames: the chunk format, writing, indexing and converting."""
