import os
import subprocess
import sys

PARTS = """
from walla.kernels import shared

STEP = {step}

@shared
def grow(number):
    return number {sign} STEP
"""
MAIN = """
import parts
from walla.kernels import kernel

@kernel
def grow(number):
    return parts.grow(number)

print(grow(10), len(grow.stats.cache_hits))
"""


def test_a_kernel_is_kept_until_something_that_it_uses_changes(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)

    def result(step, sign):
        (tmp_path / "parts.py").write_text(PARTS.format(step=step, sign=sign))
        return subprocess.check_output([sys.executable, "-B", "main.py"], cwd=tmp_path).split()

    assert result(2, "+") == [b"12", b"0"]
    assert result(2, "+") == [b"12", b"1"]
    assert result(3, "+") == [b"13", b"0"]
    assert result(3, "*") == [b"30", b"0"]


def test_kernels_run_where_no_folder_can_hold_them(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)
    (tmp_path / "parts.py").write_text(PARTS.format(step=2, sign="+"))
    (blocked := tmp_path / "__pycache__").touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    printed = subprocess.check_output([sys.executable, "-B", "main.py"], env=os.environ | homes)
    assert printed.split() == [b"12", b"0"]
