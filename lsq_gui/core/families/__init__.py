"""What the target is, and the scale that it is fitted on. Start with `family`.

A new family is a file here and an entry below.
"""

from lsq_gui.core.families.binomial import Binomial
from lsq_gui.core.families.family import NORMAL, Family
from lsq_gui.core.families.poisson import Poisson
from lsq_gui.core.families.robust import Robust

FAMILIES: dict[str, Family] = {own.name: own for own in (NORMAL, Binomial(), Poisson(), Robust())}
