"""Typed schemas over the Hydra groups in `iliar/conf`, and the one way to compose them."""
