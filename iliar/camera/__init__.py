"""The three cameras and their images."""
