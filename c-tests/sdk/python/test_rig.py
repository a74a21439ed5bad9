"""Rigs, cooks and exports. Expected values are those of assets/README.md."""

import gc
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import lissom
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import ASSETS, FIXTURES, GRAPH, MANNEQUIN, RIG, SETUP, Case, collect, live_blocks


class Inspecting(Case):
    def test_skeleton(self):
        self.assertEqual(RIG.joint_names[:3], ["root", "pelvis", "spine"])
        self.assertEqual(RIG.joint_paths[2], "root/pelvis/spine")
        self.assertEqual(RIG.parents[:3].tolist(), [-1, 0, 1])
        self.assertEqual(sorted(RIG.clip_names), ["idle", "run", "walk", "wave"])
        self.assertAlmostEqual(RIG.clip("walk").duration, 32 / 30)
        self.assertEqual((RIG.up_axis, RIG.metres_per_unit), ("y", 1))
        assert_array_equal(RIG.placement, np.eye(4))
        assert_allclose(RIG.rest_pose.translations[RIG.joint_index("shin_l")], [0, -0.42, 0], atol=1e-6)

    def test_repr(self):
        self.assertEqual(repr(RIG), "<lissom.Rig joints=22, clips=4, meshes=1>")
        with RIG.clip("walk") as clip:
            self.assertEqual(repr(clip), "<lissom.Clip 'walk', 1.067 s>")
        self.assertEqual(repr(clip), "<lissom.Clip (closed)>")

    def test_matrices_act_on_column_vectors(self):
        matrices = RIG.sample("walk", [8 / 30])
        self.assertEqual((matrices.shape, matrices.dtype), ((1, 22, 4, 4), np.float32))
        thigh, shin, toe = (matrices[0, RIG.joint_index(name)] for name in ("thigh_l", "shin_l", "toe_l"))
        self.assertAlmostEqual(toe[1, 3], 0.025, 3)
        assert_allclose(thigh @ [0, -0.42, 0, 1], shin[:, 3], atol=1e-5)
        local = RIG.sample_local("walk", [8 / 30])
        assert_allclose(local.translations[0, 1], matrices[0, 1, :3, 3], atol=1e-6)
        assert_allclose(np.linalg.norm(local.rotations, axis=-1), 1, atol=1e-5)

    def test_skinning_agrees_with_numpy(self):
        (mesh,) = RIG.meshes
        palette = RIG.skinning_matrices("run", 0.2)
        assert_allclose(palette, RIG.sample("run", 0.2) @ RIG.inverse_binds, atol=1e-5)
        points = np.c_[mesh.positions, np.ones(len(mesh.positions))]
        expected = np.einsum("vk,vkij,vj->vi", mesh.weights, palette[mesh.joints], points)
        assert_allclose(RIG.skin("run", 0.2, mesh.name).positions, expected[:, :3], atol=1e-5)
        self.assertEqual(mesh.triangles.max(), len(points) - 1)

    def test_blend_shapes_follow_their_curves(self):
        # tests/fixtures/README.md says that Bulge moves the last corner 1 m along Z.
        arm = lissom.Rig.load(FIXTURES / "arm.glb")
        clip = arm.clip(0)
        self.assertEqual((clip.curve_names, arm.blend_shape_names), (["Bulge"], ["Bulge"]))
        assert_allclose(clip.sample_curves([0, 0.5, 1]), [[0], [0.5], [1]], atol=1e-3)
        positions = arm.skin(clip, [0, 1]).positions
        assert_allclose(positions[1, :, 2] - positions[0, :, 2], [0, 0, 1], atol=1e-3)
        animator = lissom.Animator(arm, graph_text=f'layer all\nstate only clip "{clip.name}" once')
        animator.update(1)
        assert_allclose(animator.skin().positions, positions[1], atol=1e-5)


class Arguments(Case):
    def test_times_of_any_real_type_shape_and_stride(self):
        expected = RIG.sample("idle", [0.0, 1.0, 2.0])
        spaced = np.array([2, 9, 1, 9, 0.0])[::-2]
        for times in (range(3), np.arange(3, dtype=np.uint8), np.arange(3, dtype=">f2"), spaced):
            assert_array_equal(RIG.sample("idle", times), expected)
        assert_array_equal(RIG.sample("idle", 1), expected[1])
        assert_array_equal(RIG.sample("idle", np.array([[0, 1], [2, 0]]).T)[0, 1], expected[2])
        self.assertEqual(RIG.sample("idle", []).shape, (0, 22, 4, 4))
        self.assertEqual(RIG.clip("idle").sample_curves([0, 1]).shape, (2, 0))

    def test_times_outside_the_clip(self):
        assert_array_equal(RIG.sample("idle", [-1, 5]), RIG.sample("idle", [0, 4]))
        assert_array_equal(RIG.sample("idle", [-1, 5], loop=True), RIG.sample("idle", [3, 1]))

    def test_bad_arguments(self):
        for error, message, call in [
            (TypeError, "real numbers", lambda: RIG.sample("walk", [1j])),
            (TypeError, "real numbers", lambda: RIG.sample("walk", ["0.5"])),
            (TypeError, "real numbers", lambda: RIG.sample("walk", None)),
            (ValueError, "finite", lambda: RIG.sample("walk", [0, np.nan])),
            (LookupError, "no clip named 'fly'", lambda: RIG.sample("fly", [])),
            (LookupError, "no clip 4", lambda: RIG.sample(4, [0])),
            (TypeError, "name or an integer", lambda: RIG.sample(None, [0])),
            (TypeError, "path, not NoneType", lambda: lissom.Rig.load(None)),
            (TypeError, "source must be .* not Rig", lambda: lissom.cook(RIG)),
            (TypeError, "output must be", lambda: lissom.export(RIG, None)),
            (ValueError, "NUL", lambda: RIG.sample("walk\0ing", [0])),
            (LookupError, "no mesh 1", lambda: RIG.skin("walk", [0], 1)),
            (ValueError, "NUL", lambda: lissom.Rig.load(f"{MANNEQUIN}\0.fbx")),
            (FileNotFoundError, "nowhere.glb", lambda: lissom.Rig.load("nowhere.glb")),
            (lissom.Error, "UTF-8", lambda: lissom.Rig.load("\udcff.glb")),
            (lissom.Error, "noise", lambda: lissom.Rig.from_bytes(b"\1\2\3", "noise")),
            (TypeError, "'read'", lambda: lissom.Rig.load(MANNEQUIN, read=1)),
            (ValueError, "max_influences", lambda: lissom.Rig.load(MANNEQUIN, max_influences=-1)),
            (ValueError, "match_leaf", lambda: lissom.Rig.load(MANNEQUIN, name_rules=["fuzzy"])),
            (ValueError, "hero, standard", lambda: lissom.cook(MANNEQUIN, profile="best")),
            (TypeError, "lissom.Rig", lambda: lissom.Retargeter(RIG, MANNEQUIN)),
            (TypeError, "lissom.Clip", lambda: RIG.with_clips(["walk"])),
            (TypeError, "loaded rig", lambda: lissom.export(RIG, self.folder / "a.glb", skip_meshes=True)),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()

    def test_an_error_survives_pickling(self):
        for call, status in [
            (lambda: RIG.clip("fly"), "name_not_found"),
            (lambda: lissom.Rig.load("nowhere.glb"), "file_not_found"),
        ]:
            with self.assertRaises(lissom.Error) as raised:
                call()
            copy = pickle.loads(pickle.dumps(raised.exception))
            self.assertEqual((copy.status, str(copy)), (status, str(raised.exception)))

    def test_paths_and_names_beyond_ascii(self):
        path = shutil.copy(FIXTURES / "arm.bvh", self.folder / "été 歩く 🏃.bvh")
        for given in (path, str(path)):
            self.assertEqual(lissom.Rig.load(given, metres_per_unit=1).clip_names, ["été 歩く 🏃"])
        lissom.export(RIG, self.folder / "歩く.glb", clip="w*")
        self.assertEqual(sorted(lissom.Rig.load(self.folder / "歩く.glb").clip_names), ["walk", "wave"])

    def test_options(self):
        rig = lissom.Rig.load(MANNEQUIN, clip_files=ASSETS / "action.usda", max_influences=2)
        self.assertIn("kick", rig.clip_names)
        self.assertEqual(rig.meshes[0].weights.shape[1], 2)
        self.assertEqual(
            lissom.Rig.from_bytes(bytearray(MANNEQUIN.read_bytes()), skip_meshes=True).meshes, []
        )
        with self.assertWarns(lissom.LissomWarning), self.assertRaisesRegex(lissom.Error, "allowed folders"):
            lissom.Rig.load(ASSETS / "hero.usda", allowed_folders=[])


class Callbacks(Case):
    def test_a_warning_names_the_caller(self):
        with self.assertWarns(lissom.LissomWarning) as caught:
            rig = RIG.with_clips([RIG.clip("walk")])
        self.assertEqual((caught.warning.code, caught.filename), ("clip_renamed", __file__))
        self.assertEqual(rig.clip_names[-1], caught.warning.subject)

    def test_a_clip_of_another_skeleton_warns(self):
        with self.assertWarnsRegex(lissom.LissomWarning, "Retargeter") as caught:
            RIG.sample(lissom.Rig.load(FIXTURES / "arm.glb").clip(0), [0])
        self.assertEqual((caught.warning.code, caught.filename), ("clip_drives_nothing", __file__))
        # A rig's own clip was reported when it was added.
        with self.assertWarns(lissom.LissomWarning):
            rig = RIG.with_clips(lissom.Rig.load(FIXTURES / "arm.glb").clip(0))
        rig.sample(rig.clip(-1), [0])

    def test_a_warning_that_is_an_error_leaks_nothing(self):
        def load():
            with self.assertRaisesRegex(lissom.LissomWarning, "nowhere.fbx"):
                lissom.Rig.load(FIXTURES / "arm.glb", clip_files=["nowhere.fbx"])

        load()
        before = collect()
        load()
        self.assertEqual(collect(), before)

    def test_an_exception_in_progress_cancels_the_cook(self):
        source, output = FIXTURES / "arm.glb", self.folder / "arm.lsr"
        calls = []
        lissom.cook(source, progress=lambda *call: calls.append(call))
        self.assertEqual((calls[0][0], calls[-1][0]), ("import", "compress"))
        for failing in (calls[0], calls[-1]):

            def progress(*call, failing=failing):
                if call == failing:
                    raise KeyboardInterrupt

            with self.assertRaises(KeyboardInterrupt):
                lissom.cook(source, output, progress=progress)
            self.assertFalse(output.exists())


class Lifetimes(Case):
    def test_objects_outlive_their_rig(self):
        with lissom.Rig.load(MANNEQUIN) as rig:
            clip, retargeter, mesh = rig.clip("run"), lissom.Retargeter(rig, rig), rig.meshes[0]
            animator = lissom.Animator(rig, GRAPH, SETUP)
        del rig
        gc.collect()
        assert_array_equal(RIG.sample(clip, [0.1]), RIG.sample("run", [0.1]))
        assert_array_equal(mesh.positions, RIG.meshes[0].positions)
        self.assertEqual((retargeter.clip("run").name, retargeter.scale), ("run", 1))
        animator.update(0.5)
        assert_allclose(animator.model_matrices, RIG.sample("idle", 0.5), atol=1e-3)

    def test_close_frees_at_once_and_so_does_the_collector(self):
        def use():
            rig = lissom.Rig.load(MANNEQUIN)
            animator = lissom.Animator(rig, GRAPH, SETUP)
            animator.constraints.ground = lambda point: animator.world[1, 3]
            animator.update(0.1)
            return rig, animator, rig.clip(0), lissom.Retargeter(rig, rig)

        use()
        before = collect()
        objects = use()
        self.assertGreater(live_blocks(), before)
        for each in objects:
            each.close()
            each.close()
        self.assertEqual(live_blocks(), before)
        use()
        self.assertEqual(collect(), before)

        rig, animator, clip, retargeter = objects
        for call in [
            lambda: rig.joint_names,
            lambda: rig.sample(0, [0]),
            lambda: RIG.sample(clip, [0]),
            lambda: lissom.Animator(rig, GRAPH),
            lambda: animator.update(0),
            lambda: animator.constraints.add_goal("hand_l", (0, 0, 0)),
            lambda: retargeter.clip(0),
        ]:
            with self.assertRaisesRegex(lissom.Error, "is closed"):
                call()

    def test_close_during_a_call(self):
        rig = lissom.Rig.load(MANNEQUIN)

        class Closing:
            def __array__(self, *_, **__):
                rig.close()
                return np.zeros(1)

        with self.assertRaisesRegex(lissom.Error, "is closed"):
            rig.sample("walk", Closing())

    def test_threads_share_a_rig(self):
        times = np.linspace(0, 1, 50)
        with ThreadPoolExecutor(4) as pool:
            for matrices in pool.map(RIG.sample, ["walk"] * 8, [times] * 8):
                assert_array_equal(matrices, RIG.sample("walk", times))
