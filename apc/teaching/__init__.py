"""Tools for the classroom: simulation, answer checks and the slider."""

from apc.teaching import exercises as exercises  # which users reach as apc.exercises
