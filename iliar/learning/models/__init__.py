"""Networks from stacked camera views to a few numbers."""
