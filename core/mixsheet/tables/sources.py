"""Opening a file, by what it holds rather than by its name, and getting the cells of its sheets."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from mixsheet.errors import InputError, can_be_pasted
from mixsheet.tables.grid import Grid, grid_from_rows
from mixsheet.wording import name_key, suggestion
from mixsheet.xlsx.package import COMPOUND_FILE, Package, check_unpacked_size, is_encrypted
from mixsheet.xlsx.survey import Survey, is_large_and_dense, survey_ods, survey_xlsx

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".csv", ".tsv")
LOG_MARK = "mixsheet_log"  # The defined name of a cell on the sheet where a template keeps its tests.
_ZIP = b"PK\x03\x04"
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"


def is_workbook(path: Path, data: bytes) -> bool:
    # Instruments often export text under the name .xls, so that suffix proves nothing.
    return data.startswith((_ZIP, COMPOUND_FILE)) or path.suffix.lower() in (
        ".xlsx",
        ".xlsm",
        ".xlsb",
        ".ods",
    )


class SourceWorkbook:
    """An .xlsx, .xlsm, .xlsb, .xls or .ods file."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self._data = path, data
        self._package: Package | None = None
        self._ods: dict[str, Survey] | None = None
        with self._explaining_faults():
            if data.startswith(COMPOUND_FILE):
                if is_encrypted(data):
                    raise PasswordError
            elif _ODS in data[:200] or path.suffix.lower() == ".ods":
                self._ods = self._survey_ods(data)
            elif b"xl/workbook.bin" in data:
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    check_unpacked_size(path, archive.infolist())
            else:
                self._package = Package(path, data)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}
        self.ours = self._package.our_sheets() if self._package else frozenset()
        names = self._package.defined_names if self._package else []
        self.marked_logs = [place[0] for name in names if name.name == LOG_MARK and (place := name.target())]

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except PasswordError as error:
            raise InputError(
                f"{self.path} is encrypted with a password. Open it, remove the password and save a copy."
            ) from error
        except InputError:
            raise
        except (
            CalamineError,
            zipfile.BadZipFile,
            zlib.error,
            etree.XMLSyntaxError,
            KeyError,
            ValueError,
            OSError,
        ) as error:
            raise InputError(
                f"{self.path} is damaged, cut short or not a workbook. "
                "Copy it again, or open it in Excel and save it as .xlsx."
            ) from error

    def _survey_ods(self, data: bytes) -> dict[str, Survey]:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked_size(self.path, archive.infolist())
            if b"encryption-data" in archive.read("META-INF/manifest.xml"):
                raise PasswordError
            surveys = survey_ods(archive)
        # All sheets of an .ods file are loaded when it is opened.
        for sheet, survey in surveys.items():
            survey.check_size(self._name(sheet))
        return surveys

    def _name(self, sheet: str) -> str:
        return f'{self.path}, sheet "{sheet}"'

    def find(self, wanted: str) -> str:
        """Return the sheet of this name or, for a name such as "#2", of this place among the tabs."""
        numbered = [sheet for number, sheet in enumerate(self.sheets, 1) if wanted == f"#{number}"]
        for sheet in (wanted, *(s for s in self.sheets if name_key(s) == name_key(wanted)), *numbered):
            if sheet in self.sheets:
                return sheet
        raise InputError(
            f'{self.path} has no sheet "{wanted}".{suggestion(wanted, self.sheets)} '
            f"Its sheets are: {', '.join(self.sheets)}."
        )

    def pasteable(self, sheet: str) -> str:
        """Return what `find` takes for the sheet, in a form that any shell passes on."""
        return sheet if can_be_pasted(sheet) else f"#{self.sheets.index(sheet) + 1}"

    def grid(self, sheet: str) -> Grid:
        name = self._name(sheet)
        load_cells = partial(self._book.get_sheet_by_name, sheet, load_merged_cells=False)
        survey = self._ods[sheet] if self._ods else Survey()
        with self._explaining_faults(), ThreadPoolExecutor(1) as pool:
            loading = None
            if self._package:
                # Loading normally waits for the survey, which guards memory against stray cells.
                loading = pool.submit(load_cells) if is_large_and_dense(self._package, sheet) else None
                survey = survey_xlsx(self._package, sheet)
                survey.check_size(name)
            elif not self._ods:
                from mixsheet.tables.binary_formats import survey_binary

                survey = survey_binary(self._data, sheet)
            cells = loading.result() if loading else load_cells()
            rows = cells.iter_rows(preserve_errors=True) if cells.start else iter(())
            grid = grid_from_rows(rows, name, (0, cells.start[1] if cells.start else 0))
        grid.merges = survey.merges
        grid.path, grid.sheet, grid.percent_rows = self.path, sheet, survey.percent_rows
        grid.package, grid.struck_rows = self._package, survey.struck_rows
        grid.hidden_rows, grid.totals_rows = survey.hidden_rows, survey.totals_rows
        grid.formulas_without_values, grid.comments = survey.formulas_without_values, survey.comments
        grid.our_columns = (self._package.our_columns(sheet) or None) if self._package else None
        return grid


def grid_from_frame(frame: Any) -> Grid:
    """The labels become row 0. An index that has a name is data, and comes first."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    labels = [
        " ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns
    ]
    labels = [re.sub(r"^Unnamed: \d+\w*", "", label) for label in labels]
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return grid_from_rows([labels, *values], "the DataFrame")
