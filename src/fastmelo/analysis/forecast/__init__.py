"""A season or a knockout, simulated."""
