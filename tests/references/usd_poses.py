"""Runs the corpus's comparison of poses with Pixar's UsdSkel, giving Pixar arrays that it can read.

usd_poses.py CHECK_USD_PY LISSOM FOLDER...

Given Python lists, usd-core's MakeTransforms returns wrong matrices: unit scales come out as zero.
The comparison passes it lists for a clip that lacks a channel, so they are converted here first.
"""

import runpy
import sys
from typing import Any

from pxr import UsdSkel, Vt

make_transforms = UsdSkel.MakeTransforms


def make_transforms_from_arrays(translations: Any, rotations: Any, scales: Any) -> Any:
    return make_transforms(Vt.Vec3fArray(translations), Vt.QuatfArray(rotations), Vt.Vec3hArray(scales))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    UsdSkel.MakeTransforms = make_transforms_from_arrays
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
