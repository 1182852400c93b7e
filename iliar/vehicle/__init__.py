"""The car: its parameters, what it is told, what it reports, and how it moves."""
