# The public names. Type checkers read this list, and __init__.py loads each on first use.

from .applied import careers as careers
from .applied import forecast as forecast
from .applied import forest as forest
from .applied import interaction as interaction
from .applied import life_cycles as life_cycles
from .applied import panels as panels
from .applied import summary as summary
from .curves import bounds as bounds
from .curves import candidates as candidates
from .curves import effects as effects
from .curves import nonlinear as nonlinear
from .curves import predicted as predicted
from .line import sensitivity as sensitivity
from .line import slope_posteriors as slope_posteriors
from .line import solution_line as solution_line
from .style import COLOURS as COLOURS
from .style import use_style as use_style
from .tables import heatmap as heatmap
from .tables import rates as rates
from .tables import surface as surface
