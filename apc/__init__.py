"""Age-period-cohort analysis with the identifying assumption in the open.

The data fix everything except one slope. `fit` and `bayes.sample` give what they fix, and each
way of choosing the slope gives `Effects` that say what was assumed.
"""

import lazy_loader

from apc.console import spell_out_what_cannot_be_printed

# The public names are listed in __init__.pyi, and load on first use (Scientific Python's SPEC 1).
# So nobody waits for the sampler, Matplotlib or an applied tool without using it.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("bayes", "plot")]  # too slow for `import *`

spell_out_what_cannot_be_printed()
