"""Other projects at the same jobs. Each module runs in that project's own environment."""
