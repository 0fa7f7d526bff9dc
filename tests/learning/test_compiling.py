import os
import subprocess
import sys

PROGRAM = """
import numba, numpy as np
from mixsheet.learning.compiling import entry_point
from mixsheet.learning.mep.kernels import ADD, compute

@entry_point
def ours(op, out, a):
    compute(op, out, a, a, len(a))
    compute(op, out, out, a, len(a))

@numba.njit
def theirs(op, out, a):
    compute(op, out, a, a, len(a))

for function in (ours, theirs):
    out = np.zeros(2)
    function(ADD, out, np.array([1.0, 2.0]))
    print(*out)
"""


def test_other_compiled_code_keeps_its_own_copy_of_a_shared_function(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, tmp_path / "program.py"], env=environment, capture_output=True)
    assert done.stdout.split() == [b"3.0", b"6.0", b"2.0", b"4.0"], done.stderr
