"""Results as the summary shows them: in the logs' own units where they all agree, else in standard ones."""

from collections.abc import Sequence

import numpy as np

from mixsheet.logs.workings import headed
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert, unit_after_number
from mixsheet.scoring.results import NUMBERS
from mixsheet.scoring.scored import Scored


class OwnUnits:
    """Each method takes a quantity's key, and values in its standard unit."""

    def __init__(self, logs: Sequence[Scored]) -> None:
        self._units = {}
        for key in ("stability", "flow"):
            used = {scored.found.known[key].unit for scored in logs if key in scored.found.known}
            if len(used) == 1:
                self._units[key] = used.pop()

    def heading(self, key: str) -> str:
        return headed(key.capitalize(), self._units[key]) if key in self._units else NUMBERS[key]

    def values(self, key: str, values: np.ndarray) -> np.ndarray:
        quantity = QUANTITIES[key]
        return convert(values, quantity.kind, quantity.unit, self._units.get(key))

    def amount(self, key: str, value: float, with_unit: bool = True) -> str:
        quantity, unit = QUANTITIES[key], self._units.get(key)
        number = f"{self.values(key, np.array(value)):.{quantity.decimals_in(unit or quantity.unit)}f}"
        return f"{number} {unit_after_number(unit or quantity.unit)}".strip() if with_unit else number
