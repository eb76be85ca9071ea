"""Finding where the events of some classes start and end."""
