"""Importing and compiling leave the garbage collector as they found it."""

import gc
import os
import subprocess
import sys

import pytest
from numba import TypingError

from ibl_nb.core.collector import collector_paused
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


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_during_a_pause_collects():
    with collector_paused():
        if (child := os.fork()) == 0:
            os._exit(0 if gc.isenabled() else 1)
        assert not gc.isenabled()
    assert os.waitpid(child, 0)[1] == 0
