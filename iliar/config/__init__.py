"""Typed schemas over the Hydra groups in `conf/`, and the one way to compose them."""
