"""Opens the pages of `lissom view` in headless Chromium: check.py LISSOM"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import urllib.parse
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
MANNEQUIN = HERE.parents[2] / "assets/mannequin.usda"
LISSOM = sys.argv.pop(1)
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), "")
FLAGS = """--headless --dump-dom --window-size=1000,700 --use-angle=swiftshader --enable-unsafe-swiftshader
    --no-first-run --disable-background-networking --disable-component-update --disable-sync
    --disable-quic --disable-dev-shm-usage""".split()  # noqa: SIM905

# In Z-up centimetres, with a blend shape, and without a rest pose, which gives a warning.
MARKUP = "<!--<script><b>&amp;<img src=x>"
ODD_RIG = """#usda 1.0
(metersPerUnit = 0.01; upAxis = "Z"; timeCodesPerSecond = 1)
def SkelRoot "Root" {
    def Skeleton "Skeleton" (apiSchemas = ["SkelBindingAPI"]) {
        uniform token[] joints = ["NAME"]
        uniform matrix4d[] bindTransforms = [((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))]
        rel skel:animationSource = </Root/rise>
    }
    def SkelAnimation "rise" {
        uniform token[] joints = ["NAME"]
        float3[] translations.timeSamples = {0: [(0, 0, 0)], 1: [(0, 0, 100)]}
        quatf[] rotations = [(1, 0, 0, 0)]
        half3[] scales = [(1, 1, 1)]
        uniform token[] blendShapes = ["wide"]
        float[] blendShapeWeights.timeSamples = {0: [0], 1: [1]}
    }
    def Mesh "Mesh" (apiSchemas = ["SkelBindingAPI"]) {
        rel skel:skeleton = </Root/Skeleton>
        point3f[] points = [(0, 0, 0), (100, 0, 0), (0, 0, 100)]
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        int[] primvars:skel:jointIndices = [0] (interpolation = "constant")
        float[] primvars:skel:jointWeights = [1] (interpolation = "constant")
        uniform token[] skel:blendShapes = ["wide"]
        rel skel:blendShapeTargets = </Root/Mesh/wide>
        def BlendShape "wide" {
            uniform vector3f[] offsets = [(40, 0, 0)]
            uniform int[] pointIndices = [1]
        }
    }
}
""".replace("NAME", MARKUP)


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8", timeout=120).stdout


class Pages(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)

    def open(self, *arguments: str | Path) -> Any:
        page = self.folder / "page.html"
        run(LISSOM, "view", *arguments, "-o", page)
        driver = f"<script>{(HERE / 'drive.js').read_text('utf-8')}</script>"
        page.write_text(page.read_text("utf-8").replace("</body>", driver + "</body>"), "utf-8")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        dom = run(BROWSER, *FLAGS, *as_root, f"--user-data-dir={self.folder / 'profile'}", page.as_uri())
        report = re.search(r"<body>\s*SEEN (\S+)", dom)
        assert report, "the page did not run"
        seen = json.loads(urllib.parse.unquote(report[1]))
        self.assertIsNone(seen.get("error"))
        return seen

    def assert_near(self, actual: list[float], expected: list[float]) -> None:
        self.assertEqual(len(actual), len(expected))
        self.assertLess(max(abs(a - e) for a, e in zip(actual, expected)), 1e-3)

    def test_the_controls_work_and_the_mesh_is_the_runtimes(self) -> None:
        seen = self.open(MANNEQUIN)
        self.assertEqual(sorted(seen["clips"]), ["Rest pose", "idle", "run", "walk", "wave"])
        self.assertEqual((len(seen["joints"]), seen["joints"][:2]), (22, ["root", "pelvis"]))
        self.assertEqual(seen["warnings"], [])
        for action in ["plays", "paused", "orbits", "zooms"]:
            self.assertTrue(seen[action], action)
        self.assertGreater(min(seen["areas"]), 100)
        self.assertEqual(seen["hidden_areas"], [0, 0])
        self.assertGreater(seen["selected_area"], 0)
        self.assertEqual(seen["unfolded_rows"], 1)

        frames = {"idle": 120, "walk": 32, "run": 22, "wave": 54}
        for key, clip in [("scrubbed", seen["clips"][2]), ("blended", seen["clips"][-1])]:
            at = ["--clip", clip, "--time", str(frames[clip] / 30 / 4)]
            meshes = json.loads(run(LISSOM, "sample", MANNEQUIN, *at, "--json", "--meshes"))
            points = meshes["frames"][0]["vertices"][0]
            self.assert_near(seen[key], [value for point in points for value in point])

    def test_names_stay_text_and_units_shapes_and_warnings_arrive(self) -> None:
        path = self.folder / "<b>é.usda"
        path.write_text(ODD_RIG, "utf-8")
        seen = self.open(path, "--clip-file", self.folder / "</script><img src=x>.usda")
        self.assertEqual((seen["title"], seen["joints"], seen["strays"]), (path.name, [MARKUP], 0))
        self.assertIn("</script><img src=x>", " ".join(seen["warnings"]))
        self.assert_near(seen["scrubbed"], [0, 0.25, 0, 1.1, 0.25, 0, 0, 1.25, 0])


if not BROWSER:
    print("skipped: Chromium is not installed")
    sys.exit(77)
unittest.main()
