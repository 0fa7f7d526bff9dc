"""Names as people type them: "Plant  A" and "plant a" are one plant, "AC 14" and "AC-14" one mix."""

import re

import numpy as np

from mixsheet.wording import fold

_GAP = re.compile(r"(?<=[^\W\d])[-_ ]+(?=\d)|(?<=\d)[-_ ]+(?=[^\W\d])|\.$")


def levels(labels: list[str]) -> tuple[list[str], np.ndarray]:
    """Return the labels in order, whatever their case and spacing, and each row's place among them."""
    keys = {label: _GAP.sub("", fold(label)) for label in dict.fromkeys(labels)}
    spelling = {key: label for label, key in reversed(keys.items())}
    order = sorted(spelling, key=lambda key: (not key.isdecimal(), len(key) * key.isdecimal(), key))
    places = {key: place for place, key in enumerate(order)}
    return [spelling[key] for key in order], np.array([places[keys[label]] for label in labels])
