"""The Hydra config groups. They ship with the package."""
