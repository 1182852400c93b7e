"""Simulators, and the one loop that drives a controller through any of them."""
