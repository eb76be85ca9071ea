"""A search in four stages: `query`, `candidates`, `score` and `select`. `Index.search` runs them in turn."""
