import pytest

import mixsheet
from mixsheet import Choices, InputError
from mixsheet.training.sources import read_data
from support.logs import production, write_rows


def test_rows_that_are_struck_through_or_void_are_not_learned_unasked(tmp_path):
    log = production(10).assign(Remarks=[""] * 28 + ["void - machine fault"] * 2)

    def strike(book, sheet):
        sheet.write("E3", 30, book.add_format({"font_strikeout": True}))

    path = write_rows(tmp_path / "log.xlsx", [list(log), *log.to_numpy().tolist()], strike)
    with pytest.raises(InputError, match=r"(?s)row 3 is struck through.*rows 30–31") as asked:
        mixsheet.train(path, "stability")
    choices = Choices()
    for question in asked.value.questions:
        choices = choices.answered(question.answers[0])
    assert len(read_data([path], ["stability"], [], choices).table) == 27
