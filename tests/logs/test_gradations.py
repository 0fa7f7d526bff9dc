import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from mixsheet.errors import InputError
from mixsheet.logs.gradations import read_gradations


def read(tmp_path, text):
    (tmp_path / "piles.csv").write_text(text, encoding="utf-8")
    return read_gradations(tmp_path / "piles.csv")


@pytest.mark.parametrize(
    "text",
    [
        "Sieve (mm),Sand,Stone\n19,100,95\n4.75,98.5,8\n0.075,9,\n",
        "Sieve analysis;;\n\nSieve size;Sand;Stone\n0,075;9;-\n4,75;98,5;8\n19;100;95\n",
        "Sieve (mm),19,4.75,0.075\nSand,100,98.5,9\nStone,95,8,\n",
        'Sieve,Sand,Stone,Blend\n"3/4""",100%,95%,97\nNo. 4,98.5%,8%,50\n#200,9%,,4\nPan,0,0,0\n',
        "Sieve,mm,Sand,Stone\n3/4,19.1,100,95\n4,4.76,98.5,8\n200,0.074,9,\n",
    ],
)
def test_layouts(tmp_path, text):
    table = read(tmp_path, text)
    assert (table.names, table.sieves) == (["Sand", "Stone"], [19, 4.75, 0.075])
    assert_array_equal(table.passing, [[100, 95], [98.5, 8], [9, nan]])


def test_limits_gravities_and_shares(tmp_path):
    table = read(
        tmp_path, "Sieve,A,B,Min,Max\n19,100,95,90,100\n4.75,98,8,,\n0.3,9,0,2,\nGsb,2.61,2.7\nShare,40,60\n"
    )
    assert_array_equal(table.limits, [[90, 100], [nan, nan], [2, nan]])
    assert (table.gravities.tolist(), table.shares.tolist()) == ([2.61, 2.7], [40, 60])


@pytest.mark.parametrize("name", ["Blend sand", "Min. filler", "Upper bench", "Coarse size"])
def test_a_stockpile_whose_name_has_a_word_for_a_limit_or_a_blend_is_never_dropped(tmp_path, name):
    text = f"Sieve,{name},B,MoRTH min,MoRTH max\n19,100,95,90,100\n4.75,98,8,,\n0.3,9,0,2,\n"
    with pytest.raises(InputError, match=f'cell B1: is "{name}" a stockpile'):
        read(tmp_path, text)
    table = read(tmp_path, text + "Gsb,2.61,2.7\n")
    assert (table.names, table.limits[0].tolist()) == ([name, "B"], [90, 100])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("19,100,95\n4.75,9B,8\n0.3,9,1", "cell B3"),
        ("19,100,#REF!\n4.75,98,8\n0.3,9,1", "cell C2"),
        ("19,0,5\n4.75,2,92\n0.3,91,99", "not retained"),
        ("19,1,0.95\n4.75,0.98,0.08\n0.3,0.09,0", "from 0 to 100"),
        ("19,100,95\n4.75,98,8\n4.75,9,1\n0.3,5,1", "cell A4"),
        ("19,100,95\n4,98,8\n50,9,1", "out of order"),
        ("4,100,95\n8,98,8\n50,9,1", "not retained"),
        ("0.75,100,95\n0.187,98,8\n0.0029,9,1", "give the sieves in mm"),
        ("19,100,95\n4.75,98,8\n0.3,9,1\nBulk (dry),2.6,2.6\nBulk (SSD),2.65,2.66", "cell A6"),
        ("19,100,95\n4.75,98,8\n0.3,9,1\nBitumen absorption,1.2,1.1", "cell A5"),
        ("19,100,95", "no table of gradations"),
    ],
)
def test_refusals(tmp_path, rows, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, f"Sieve,Sand,Stone\n{rows}\n")
