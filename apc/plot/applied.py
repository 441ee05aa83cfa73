"""The applied tools' figures, for `apc.plot` to hand on. Only the first use of one loads this."""

from apc.applied.plot.cohorts import careers, interaction, life_cycles
from apc.applied.plot.many import forest, panels
from apc.applied.plot.trends import forecast, summary

__all__ = ["careers", "forecast", "forest", "interaction", "life_cycles", "panels", "summary"]
