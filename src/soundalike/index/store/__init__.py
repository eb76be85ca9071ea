"""The index file. All SQL is here."""
