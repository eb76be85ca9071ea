"""The arithmetic behind the estimators, on plain arrays."""
