"""Why a car trained on some data might not drive."""
