"""The report's column of predictions, where an input's blanks are filled in."""

import numpy as np
import openpyxl

from mixsheet.jobs.train import train


def test_text_with_digits_is_not_taken_for_a_blank(tmp_path):
    random = np.random.default_rng(0)
    lines = ["Speed,Depth,Wear"]
    for row, (speed, depth) in enumerate(random.uniform(10, 40, (60, 2)).round(1)):
        typed = "about 30" if row == 1 else "" if row % 4 == 0 else depth
        lines.append(f"{speed},{typed},{2 * speed + (25 if typed == '' else depth) + random.normal():.2f}")
    (data := tmp_path / "synthetic.csv").write_text("\n".join(lines))
    model = train(data, "Wear", method="svr", workbook=tmp_path / "report.xlsx", time_limit=1)
    assert model.inputs[1].fill is not None

    book = openpyxl.load_workbook(tmp_path / "report.xlsx", data_only=True)
    sheet = next(sheet for sheet in book if sheet["A1"].value == "Speed")
    headings, blank, text, number = sheet.iter_rows(max_row=4, values_only=True)
    predicted = headings.index("Predicted Wear")
    assert not text[predicted]
    assert "invalid: Depth is not a number" in text
    assert isinstance(blank[predicted], float)
    assert isinstance(number[predicted], float)
