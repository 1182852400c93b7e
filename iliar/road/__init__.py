"""Roads: their geometry, their files, and a generator."""
