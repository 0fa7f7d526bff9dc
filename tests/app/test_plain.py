import ast
from pathlib import Path

import pytest

import mixsheet
from mixsheet.app.forms import CHECK, SCORE, TASKS
from mixsheet.app.plain import in_plain_words
from support.window import OPTION


def test_no_text_of_the_source_keeps_an_option():
    files = [path for path in Path(mixsheet.__file__).parent.rglob("*.py") if path.parent.name != "cli"]
    nodes = (node for path in files for node in ast.walk(ast.parse(path.read_bytes())))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    named = [text for text in texts if OPTION.search(text) and text.count("`") % 2 == 0]
    assert len(named) > 50
    assert [text for text in named for task in TASKS if OPTION.search(in_plain_words(text, task))] == []


@pytest.mark.parametrize(
    ("task", "text", "plain"),
    [
        (
            CHECK,
            "If it should be one, add --against with the copy.",
            "If it should be one, choose “Earlier copy” with the copy.",
        ),
        (
            SCORE,
            'as in --set ring_factor="5.9 kgf/div".',
            'as in “Not in the file” (ring_factor: "5.9 kgf/div").',
        ),
        (
            SCORE,
            "Add --band NAME, or --set blows=VALUE.",
            "Choose “Gradation band”, or “Not in the file” (blows).",
        ),
        (SCORE, "It was altered. Run mixsheet check.", "It was altered. Run “Check”."),
        (CHECK, "Check --against a copy.", "Check against a copy."),
        (SCORE, "(else --unit Pb=aggregate)", "(else “Unit” (Pb: aggregate))"),
        (
            SCORE,
            'log--old.xlsx, column "--note": =SUM(--len(A1))',
            'log--old.xlsx, column "--note": =SUM(--len(A1))',
        ),
    ],
)
def test_an_option_becomes_its_field_and_the_users_text_stays(task, text, plain):
    assert in_plain_words(text, task) == plain
