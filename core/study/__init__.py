"""Arenas, zones and scale; measures of each animal; and batches of videos from one set-up."""
