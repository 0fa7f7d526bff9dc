"""Computing a workbook's cells with ironcalc."""

import re
import tempfile
import zipfile
from html import escape
from pathlib import Path
from typing import TypeAlias

from mixsheet.errors import InputError
from mixsheet.files import explaining
from mixsheet.xlsx.brackets import FORMULA_TEXT, with_brackets_kept
from mixsheet.xlsx.filling import with_shared_formulas
from mixsheet.xlsx.package import Package
from mixsheet.xlsx.spans import with_offsets

Result: TypeAlias = float | str | bool | None

EXCEL_ERRORS = frozenset({"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"})
# What ironcalc answers for a formula that it cannot parse, resolve or compute.
ENGINE_FAILURES = frozenset({"#NAME?", "#ERROR!", "#CIRC!", "#N/IMPL!", "#N/IMPL", "#SPILL!", "#CALC!"})

_RULES_START, _RULES_END = b"<conditionalFormatting ", b"</conditionalFormatting>"
_FIXED = re.compile(r"[^!]+!\$[A-Z]+\$\d+(:\$[A-Z]+\$\d+)?")
_TYPE_OF_EMPTY_CELL = re.compile(rb' t="(?:n|s|b|str|inlineStr)"(?=[^<>]*(?:/>|></c>))')
_TEXT_OR_NAME = re.compile(rb"""("|&quot;).*?\1|('|&apos;).*?\2|(?<![\w.!])qc_\w+(?![\w.(!])""", re.DOTALL)


def _addresses(package: Package) -> dict[bytes, bytes]:
    """Return the cells that each of the QC workbook's names stands for, unless a sheet has its own."""
    local = {name.name.lower() for name in package.defined_names if name.scope}
    return {
        name.name.encode(): escape(name.formula, quote=False).encode()
        for name in package.defined_names
        if name.name.startswith("qc_") and name.name.lower() not in local and _FIXED.fullmatch(name.formula)
    }


def _for_ironcalc(sheet: bytes, addresses: dict[bytes, bytes], is_shared: bool) -> bytes:
    # Loading would calculate the whole workbook once more for its conditional formats.
    start, end = sheet.find(_RULES_START), sheet.rfind(_RULES_END)
    if 0 <= start < end:
        sheet = sheet[:start] + sheet[end + len(_RULES_END) :]
    if not is_shared:
        # Some programs give an empty cell a type, and ironcalc then reads it as 0.
        sheet = with_shared_formulas(_TYPE_OF_EMPTY_CELL.sub(b"", sheet))
    if addresses:
        # ironcalc searches all names at each use of one.
        def rewritten(found: re.Match[bytes]) -> bytes:
            return found[1] + _TEXT_OR_NAME.sub(
                lambda word: addresses.get(word[0], word[0]), with_offsets(found[2])
            )

        sheet = FORMULA_TEXT.sub(rewritten, sheet)
    return with_brackets_kept(sheet)


def _write_for_ironcalc(package: Package, path: Path, is_shared: bool) -> None:
    """A copy whose formulas mean the same, in the forms that ironcalc computes rightly and quickly."""
    sheets, addresses = {part.lower() for part in package.sheets.values()}, _addresses(package)
    with zipfile.ZipFile(path, "w") as archive:
        for part in package.parts:
            data = package.read(part)
            archive.writestr(
                part, _for_ironcalc(data, addresses, is_shared) if part.lower() in sheets else data
            )


class Calculation:
    """A workbook recalculated from its inputs, whatever values it has cached.

    Values are numbers (dates too), text, booleans, None for an empty cell, or an error's text such as "#N/A".
    """

    def __init__(self, workbook: Path | bytes | Package, *, is_shared: bool = False) -> None:
        """`is_shared` says that the file has its filled formulas shared, and no type on an empty cell."""
        import ironcalc

        if not isinstance(workbook, Package):
            workbook = Package("The workbook", workbook) if isinstance(workbook, bytes) else Package(workbook)
        with explaining(tempfile.gettempdir()), tempfile.TemporaryDirectory() as folder:
            # ironcalc loads an .xlsx only from a file.
            path = Path(folder, "book.xlsx")
            _write_for_ironcalc(workbook, path, is_shared)
            try:
                self._model = ironcalc.load_from_xlsx(str(path))
            except ironcalc.WorkbookError as error:
                raise InputError(
                    f"{workbook.path} cannot be recalculated ({error}). Open it in Excel and save it as "
                    ".xlsx."
                ) from error
        self._sheets = {sheet["name"]: at for at, sheet in enumerate(self._model.get_worksheets_properties())}
        self._stale = True

    def value(self, sheet: str, row: int, column: int) -> Result:
        if self._stale:
            self._model.evaluate()
            self._stale = False
        return self._model.get_cell_value(self._sheets[sheet], row + 1, column + 1)

    def values(self) -> dict[tuple[str, int, int], Result]:
        """Every cell that is not empty, by sheet, row and column."""
        names = list(self._sheets)
        places = [(names[sheet], row - 1, column - 1) for sheet, row, column in self._model.get_all_cells()]
        return {place: value for place in places if (value := self.value(*place)) is not None}

    def enter(self, sheet: str, row: int, column: int, value: Result) -> None:
        """Change an input. Text stays text, and None clears the cell."""
        place = (self._sheets[sheet], row + 1, column + 1)
        if value is None:
            self._model.clear_cell_contents(*place)
        elif isinstance(value, str):
            self._model.update_cell_with_text(*place, value)
        elif isinstance(value, bool):
            self._model.update_cell_with_bool(*place, value)
        else:
            self._model.update_cell_with_number(*place, value)
        self._stale = True
