"""What the Python package's tests share."""

import gc
import tempfile
import unittest
import warnings
from pathlib import Path

import lissom
from lissom.raw import ffi, lib

ROOT = Path(__file__).resolve().parents[3]
ASSETS, FIXTURES = ROOT / "assets", ROOT / "tests/fixtures"
MANNEQUIN, GRAPH, SETUP = (ASSETS / f"mannequin.{kind}" for kind in ("usda", "graph", "setup"))
RIG = lissom.Rig.load(MANNEQUIN)


def live_blocks():
    """The library's allocations."""
    info = ffi.new("ls_memory_info *")
    lib.ls_memory_info_init(info, ffi.sizeof(info[0]))
    assert lib.ls_memory_get_info(info) == lib.LS_OK
    return info.live_blocks


def collect():
    gc.collect()
    return live_blocks()


class Case(unittest.TestCase):
    """Has a temporary folder, and fails on a warning that it does not expect."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        warnings.simplefilter("error", lissom.LissomWarning)
