"""The animator and its constraints. Expected values are those of assets/README.md and mannequin.graph."""

from concurrent.futures import ThreadPoolExecutor

import lissom
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import GRAPH, MANNEQUIN, RIG, SETUP, Case


def play(animator, seconds, rate=60):
    events = []
    for _ in range(round(seconds * rate)):
        animator.update(1 / rate)
        events += animator.events
    return events


def position(animator, joint):
    return (animator.world @ RIG.placement @ animator.model_matrices[RIG.joint_index(joint)])[:3, 3]


class Animating(Case):
    def setUp(self):
        super().setUp()
        self.animator = lissom.Animator(RIG, GRAPH, SETUP)

    def test_root_motion_events_and_states(self):
        self.assertEqual(self.animator.states, {"body": "idle", "gesture": "none"})
        # A quarter turn about +Y faces +X.
        self.animator.place((1, 0, 2), (0, 1, 0, 1))
        self.animator.set("speed", 1.3)
        play(self.animator, 1)
        start = self.animator.world[:3, 3]
        events = play(self.animator, 32 / 30)
        assert_allclose(self.animator.world[:3, 3] - start, [1.3 * 32 / 30, 0, 0], atol=1e-3)
        assert_allclose(self.animator.world[:3, :3], [[0, 0, 1], [0, 1, 0], [-1, 0, 0]], atol=1e-6)
        self.assertEqual(sorted((e.name, e.value) for e in events), [("footstep", 0), ("footstep", 1)])
        self.assertEqual(self.animator.states["body"], "move")
        self.assertAlmostEqual(self.animator.parameters["speed"], 1.3, 6)

    def test_each_kind_of_parameter(self):
        graph = "parameter on bool\nparameter count int\nlayer all\nstate only clip idle"
        animator = lissom.Animator(RIG, graph_text=graph)
        animator.set("on", np.True_)
        animator.set("count", np.int64(-3))
        self.assertEqual(animator.parameters, {"on": 1, "count": -3})
        for name, value in [("on", "no"), ("count", 1.5)]:
            with self.assertRaises(TypeError):
                animator.set(name, value)

    def test_a_goal_reaches_moves_and_lets_go(self):
        goal = self.animator.constraints.add_goal("hand_r", (-0.25, 1.3, 0.35))
        play(self.animator, 0.5)
        assert_allclose(position(self.animator, "hand_r"), (-0.25, 1.3, 0.35), atol=1e-3)
        self.assertEqual(goal.report.outcome, "reached")
        goal.move(np.array([0.3, 9, 1.2, 9, -0.3])[::-2])
        self.animator.update(1 / 60)
        assert_allclose(position(self.animator, "hand_r"), (-0.3, 1.2, 0.3), atol=1e-3)
        goal.set_weight(0.5)
        play(self.animator, 0.5)
        self.assertAlmostEqual(goal.report.weight, 0.5, 5)
        goal.release()
        play(self.animator, 0.5)
        with self.assertRaises(lissom.Error) as raised:
            _ = goal.report
        self.assertEqual(raised.exception.status, "stale_handle")

    def test_aim_and_orientation(self):
        self.animator.constraints.add_goal("head", (1, 1.6, 3), kind="aim", root="neck")
        self.animator.constraints.add_goal("hand_l", rotation=(0, 0, 0, 1), kind="orientation")
        play(self.animator, 0.5)
        head, hand = (self.animator.model_matrices[RIG.joint_index(name)] for name in ("head", "hand_l"))
        towards = (1, 1.6, 3) - head[:3, 3]
        assert_allclose(head[:3, 2], towards / np.linalg.norm(towards), atol=1e-3)
        assert_allclose(hand[:3, :3], np.eye(3), atol=1e-3)

    def test_feet_stand_on_the_ground_at_any_rate(self):
        for rate in (30, 240):
            animator = lissom.Animator(RIG, GRAPH, SETUP)
            animator.constraints.ground = lambda point: 0.1 if point[0] > 0 else -0.05
            play(animator, 1, rate)
            assert_allclose([position(animator, f"foot_{side}")[1] for side in "lr"], [0.18, 0.03], atol=3e-3)
            self.assertEqual([foot.contact for foot in animator.constraints.feet], ["planted"] * 2)
            animator.constraints.ground = lambda point: None
            play(animator, 1, rate)
            self.assertAlmostEqual(position(animator, "foot_l")[1], 0.08, 2)

    def test_a_fault_in_ground_leaves_it_usable(self):
        for error, ground in [
            (ZeroDivisionError, lambda point: 1 / 0),
            (TypeError, lambda point: "low"),
            (ValueError, lambda point: float("nan")),
            (ValueError, lambda point: point),
            (ValueError, lambda point: (0, (0, 1))),
        ]:
            self.animator.constraints.ground = ground
            with self.assertRaises(error):
                self.animator.update(0.1)
        assert_allclose(self.animator.model_matrices, RIG.sample("idle", 0.5), atol=1e-5)
        self.animator.constraints.ground = lambda point: [0.1, [0, 1, 0]]
        play(self.animator, 1)
        self.assertAlmostEqual(position(self.animator, "foot_l")[1], 0.18, 2)

    def test_ground_may_close_the_animator(self):
        self.animator.constraints.ground = lambda point: self.animator.close()
        self.animator.update(0.1)
        with self.assertRaisesRegex(lissom.Error, "is closed"):
            self.animator.update(0.1)

    def test_threads_take_turns(self):
        other = lissom.Animator(RIG, GRAPH, SETUP)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.animator.update, [1 / 60] * 60))
        play(other, 1)
        assert_array_equal(self.animator.model_matrices, other.model_matrices)

    def test_a_package_brings_its_graph_setup_and_tags(self):
        tag = "tag idle 0 end position hand_l at 0.25 1.2 0.3\n"
        (self.folder / "body.setup").write_text(SETUP.read_text("utf-8") + tag, "utf-8")
        (self.folder / "body.graph").write_bytes(GRAPH.read_bytes())
        (self.folder / "body.cook").write_text("setup body.setup\ngraph body.graph\n")
        package = lissom.cook(MANNEQUIN, project_file=self.folder / "body.cook", profile="crowd").package
        animator = lissom.Animator(lissom.Rig.from_bytes(package))
        play(animator, 1)
        assert_allclose(position(animator, "hand_l"), (0.25, 1.2, 0.3), atol=1e-3)
        self.assertEqual(len(animator.constraints.feet), 2)

    def test_bad_arguments(self):
        stack, bare = self.animator.constraints, lissom.Animator(RIG, GRAPH).constraints
        for error, message, call in [
            (lissom.Error, "line 2", lambda: lissom.Animator(RIG, graph_text="layer a\nstate b clip fly")),
            (lissom.Error, "give graph or graph_text", lambda: lissom.Animator(RIG)),
            (TypeError, "not both", lambda: lissom.Animator(RIG, GRAPH, graph_text="")),
            (LookupError, "sped", lambda: self.animator.set("sped", 1)),
            (ValueError, "finite", lambda: self.animator.update(np.inf)),
            (ValueError, r"shape \(3,\)", lambda: self.animator.place((1, 2))),
            (ValueError, r"shape \(3,\)", lambda: stack.add_goal("hand_l", [[0, 1, 0]])),
            (TypeError, "needs a position", lambda: stack.add_goal("hand_l")),
            (LookupError, "paw", lambda: stack.add_goal("paw", (0, 1, 0))),
            (ValueError, "weight", lambda: stack.add_goal("hand_l", (0, 1, 0), weight=2)),
            (ValueError, "setup with legs", lambda: setattr(bare, "ground", lambda point: 0)),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()
