import ast
from pathlib import Path

import pytest

import mixsheet
from mixsheet.app.forms import CHECK, SCORE, SHARE, TASKS
from mixsheet.app.messages import Request, Statement
from mixsheet.app.plain import in_plain_words
from mixsheet.app.preview import choices_of, preview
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


def test_share_names_the_answer_that_keeps_something():
    assert in_plain_words("Use --keep notes.", SHARE) == "Use the answer “Send it” for notes."


def test_the_role_that_a_message_names_can_be_chosen(tmp_path):
    (log := tmp_path / "synthetic.csv").write_text("Pb,Gmb,Rubber\n4.5,2.35,1\n5.0,2.36,2\n5.5,2.37,4\n")
    shown = preview(Request({"files": [str(log)]}), 0, None, False, None)
    assert in_plain_words("add --role C=input.", SCORE) == "choose “Role” (C: input)."
    [role] = [item for item in shown.additions if item.answer.meaning == "Role"]
    assert role.values == {"Rubber=input": "C: input (Rubber)"}
    chosen = Statement(role.answer._replace(value="Rubber=input"), "")
    assert choices_of([chosen]).role_of("Rubber", "C") == "input"
