"""The package gives the bits of packages/reference.c, whose results are in the folder LISSOM_REFERENCE."""

import contextlib
import io
import os
import re
import shutil
from pathlib import Path

import lissom
import numpy as np
from support import ASSETS, GRAPH, MANNEQUIN, RIG, ROOT, SETUP, Case

TIMES = np.arange(5) * 0.3


class MainJob(Case):
    def assert_bits(self, name, content):
        expected = Path(os.environ["LISSOM_REFERENCE"], name).read_bytes()
        self.assertTrue(expected and content == expected, f"{name} differs from C's")

    def assert_matrices(self, name, matrices):
        self.assert_bits(name, np.swapaxes(matrices, -1, -2).tobytes())

    def test_sample(self):
        self.assert_matrices("sample.bin", RIG.sample("walk", TIMES))

    def test_skin(self):
        positions, normals = RIG.skin("walk", TIMES)
        self.assert_bits("skin.bin", positions[-1].tobytes() + normals[-1].tobytes())

    def test_retarget(self):
        hero = lissom.Rig.load(ASSETS / "hero.usda")
        self.assert_matrices("retarget.bin", hero.sample(lissom.Retargeter(RIG, hero).clip("walk"), TIMES))

    def test_cook(self):
        result = lissom.cook(MANNEQUIN, self.folder / "cooked.lsr")
        self.assert_bits("cooked.lsr", result.package)
        self.assert_bits("cooked.lsr", (self.folder / "cooked.lsr").read_bytes())
        self.assertEqual([clip.name for clip in result.clips], RIG.clip_names)
        self.assertTrue(all(0 < clip.max_error <= clip.tolerance for clip in result.clips))

    def test_export(self):
        lissom.export(MANNEQUIN, self.folder / "exported.glb")
        self.assert_bits("exported.glb", (self.folder / "exported.glb").read_bytes())

    def test_animator_with_a_goal_and_feet(self):
        animator = lissom.Animator(RIG, GRAPH, SETUP, root_motion=False)
        animator.set("speed", 1.3)
        animator.constraints.add_goal("hand_l", (0.25, 1.2, 0.3), frame="character")
        animator.constraints.ground = lambda point: (point[2] / 8, (0, 1, -0.125))
        palettes = []
        for frame in range(90):
            if frame == 30:
                animator.fire("wave")
            animator.place((0, frame / 48 / 8, frame / 48))
            animator.update(1 / 60)
            palettes.append(animator.skinning_matrices)
        self.assert_matrices("animator.bin", np.array(palettes))

    def test_the_manual_runs(self):
        blocks = re.findall(
            r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text("utf-8"), re.M | re.S
        )
        shutil.copytree(ASSETS, self.folder / "assets")
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec("\n".join(blocks), {})
        self.assertIn("(30, 22, 4, 4)", printed.getvalue())
        self.assertIn("reached", printed.getvalue())
