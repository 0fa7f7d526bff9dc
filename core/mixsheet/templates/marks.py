"""The defined names by which a template says what is what. They follow their cells when rows move."""

KIND_MARK = "mixsheet_template"  # The cell that holds its kind.
VERSION_MARK = "mixsheet_template_version"
# A key or a number follows each of these.
INPUT_MARK = "mixsheet_input_"  # Cells for measurements, choices and words.
LIMIT_MARK = "mixsheet_limit_"  # Cells that decide what passes.
RESULT_MARK = "mixsheet_result_"  # What a design gives to other workbooks.
HELPER_MARK = "mixsheet_helper_"  # The first cell of a hidden sheet of our own.
EXTENT_MARK = "mixsheet_extent_"  # A whole sheet, so that inserting a row changes it.
