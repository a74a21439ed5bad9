"""Runs the package's tests on a library that is already built: run.py LIBRARY REFERENCE_FOLDER

It lays the package out as a wheel has it, with `lissom.raw` from cffi. scripts/packages tests real wheels.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYTHON = HERE.parents[2] / "python"


def main() -> int:
    library, reference = sys.argv[1:]
    for module in ("cffi", "numpy"):
        if not find_spec(module):
            print(f"skipped: {module} is not installed")
            return 77
    import cffi

    with tempfile.TemporaryDirectory() as work:
        package = Path(work, "lissom")
        shutil.copytree(PYTHON / "lissom", package, ignore=shutil.ignore_patterns("raw", "__pycache__"))
        ffi = cffi.FFI()
        ffi.cdef((PYTHON / "backend/cdef.h").read_text("utf-8"))
        ffi.set_source("lissom.raw", None)
        ffi.emit_python_code(str(package / "raw.py"))
        with (package / "raw.py").open("a", encoding="utf-8") as raw:
            raw.write(f"lib = ffi.dlopen({os.path.abspath(library)!r})\n")
        path = os.pathsep.join(filter(None, [work, os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, "PYTHONPATH": path, "LISSOM_REFERENCE": reference}
        return subprocess.call([sys.executable, "-B", "-m", "unittest", "discover", HERE], env=environment)


sys.exit(main())
