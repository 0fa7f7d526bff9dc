"""Telling the specimens that were soaked for a day or more, which the limits for dry ones do not judge."""

import re

import numpy as np

from mixsheet.logs.log import Log
from mixsheet.tables.chosen_columns import role_of
from mixsheet.tables.chosen_rows import SOAKED, USE
from mixsheet.tables.column import Column
from mixsheet.wording import fold

# Any other word that parts a set raises a question, of which "soaked" is one answer.
_SOAKING = re.compile(r"soak|i[mn]?mers|rendam|su[b]?mer[gs]|\b(pre)?conditioned|浸水")
# Every Marshall specimen lies in the bath for half an hour.
_NOT_SOAKED = re.compile(r"\b(un|non)|\b(not?|sin|sem|tanpa|before)\b|\d ?(min|menit|')|未|不|非")
_YES = re.compile(r"y|yes|x|si|sim|ya|true|是|(24|48) ?(h\w*|jam)?")
_A_DAY = re.compile(r"\b(24|48) ?(h|jam)")
_MOST_WORDS = 5
_LEAST_SHARE = 0.2


def soaked_rows(log: Log) -> np.ndarray:
    table, soaked = log.table, np.zeros(len(log.table), bool)
    taken = {item.column for key, item in log.fields.items() if key not in ("set", "specimen_id")}
    for column in table.columns:
        if column not in taken and not role_of(column, log.choices):
            soaked |= _says_soaked(column)
    if table.chosen:
        roles = np.array([table.chosen.get(row, "") for row in table.rows.tolist()])
        soaked = (soaked & (roles != USE)) | (roles == SOAKED)
    return soaked


def _says_soaked(column: Column) -> np.ndarray:
    is_headed, nothing = _names_soaking(column.heading), np.zeros(len(column.rows), bool)
    if not is_headed and column.kind != "text":
        return nothing
    texts = set(column.texts)
    if not is_headed and not _SOAKING.search(" ".join(texts).lower()):
        return nothing
    is_flag = is_headed and len(texts) <= _MOST_WORDS
    words = {text for text in texts if _names_soaking(text) or (is_flag and _YES.fullmatch(fold(text)))}
    rows = np.array([text in words for text in column.texts])
    # On a few lone rows the word is a remark, and on every row it describes the usual test.
    are_lone = not (rows[1:] & rows[:-1]).any() and rows.mean() < _LEAST_SHARE and not is_headed
    return rows if 1 < rows.sum() < len(rows) and not are_lone else nothing


def may_be_soaked(text: str) -> bool:
    """Return whether a cell's words are reason enough to ask.

    >>> [may_be_soaked(text) for text in ("Rendam", "24 h bath", "not soaked", "immersed 30 min")]
    [True, True, False, False]
    """
    text = fold(text)
    return bool(_SOAKING.search(text) or _A_DAY.search(text)) and not _NOT_SOAKED.search(text)


def _names_soaking(text: str) -> bool:
    text = fold(text)
    return bool(_SOAKING.search(text)) and may_be_soaked(text) and len(text.split()) <= _MOST_WORDS
