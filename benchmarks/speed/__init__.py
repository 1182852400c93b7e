"""`make bench`: each stage beside its baseline, every side in a process of its own."""
