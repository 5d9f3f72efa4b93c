"""The arenas, zones and scale that a person draws."""
