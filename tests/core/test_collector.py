"""Importing and compiling leave the garbage collector as they found it."""

import gc
import subprocess
import sys

import pytest
from numba import TypingError

from ibl_nb.core.compiled import jit


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_found(enabled):
    @jit()
    def double(x):
        return 2 * x

    @jit()
    def quadruple(x):
        return double(double(x))

    (gc.enable if enabled else gc.disable)()
    try:
        assert quadruple(1.5) == 6 and gc.isenabled() == enabled
        with pytest.raises(TypingError):
            quadruple(None)
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


@pytest.mark.parametrize("switch, enabled", [("enable", True), ("disable", False)])
def test_importing_leaves_it_as_found(switch, enabled):
    script = f"import gc; gc.{switch}(); import ibl_nb; assert gc.isenabled() == {enabled}"
    subprocess.run([sys.executable, "-c", script], check=True)
