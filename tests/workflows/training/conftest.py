from tests.training_fixtures import data, own_folder, own_store  # noqa: F401
