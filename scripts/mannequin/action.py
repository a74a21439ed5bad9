"""The clips of the action example: crouching, jumping, fighting and aiming. Each is a few key poses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace

from maths import Transform, Vec, cycle, lean, through
from motion import WALK, Clip, Foot, Pose, set_arm, set_leg, trunk


@dataclass(frozen=True)
class Key:
    """A whole body, in metres and degrees. The defaults stand as `idle` does."""

    # How far the root has travelled. The pelvis and the feet count from there.
    travel: float = 0.0
    height: float = 0.958
    forward: float = 0.02
    pitch: float = 1.0
    yaw: float = 0.0
    # Of the spine, and again of the chest.
    bend: float = 0.0
    twist: float = 0.0
    gaze: float = 2.0
    # Each foot's step forwards, and its height.
    left_step: float = 0.0
    left_lift: float = 0.0
    right_step: float = 0.0
    right_lift: float = 0.0
    left_swing: float = -3.0
    left_spread: float = 12.0
    left_elbow: float = 17.0
    right_swing: float = -3.0
    right_spread: float = 12.0
    right_elbow: float = 17.0

    def arms(self, left: tuple[float, float, float], right: tuple[float, float, float]) -> Key:
        """Each arm's swing, spread and elbow."""
        names = [f"{side}_{part}" for side in ("left", "right") for part in ("swing", "spread", "elbow")]
        return replace(self, **dict(zip(names, left + right)))

    def pose(self) -> Pose:
        pelvis = Transform(Vec(0, self.height, self.forward), lean(self.pitch, self.yaw))
        pose = trunk(pelvis, lean(self.bend, self.twist), lean(self.gaze))
        set_leg(pose, "l", Foot(Vec(0.115, self.left_lift, self.left_step), toe_out=8))
        set_leg(pose, "r", Foot(Vec(0.115, self.right_lift, self.right_step), toe_out=8))
        set_arm(pose, "l", swing=self.left_swing, spread=self.left_spread, twist=-14, elbow=self.left_elbow)
        set_arm(
            pose, "r", swing=self.right_swing, spread=self.right_spread, twist=-14, elbow=self.right_elbow
        )
        pose["root"] = Transform(Vec(0, 0, self.travel))
        return pose


def keyed(name: str, keys: dict[int, Key], frames_per_key: int = 1) -> Clip:
    """A clip that does not loop, through poses at frames."""
    frames = max(keys)
    channels = [list(zip(keys, values)) for values in zip(*map(astuple, keys.values()))]

    def pose_at(phase: float) -> Pose:
        return Key(*(through(channel, phase * frames) for channel in channels)).pose()

    return Clip(name, frames, frames_per_key, pose_at, loops=False)


def swaying(key: Key, rise: float, swing: float) -> Callable[[float], Pose]:
    def pose_at(phase: float) -> Pose:
        sway = cycle(phase)
        arms = {"left_swing": key.left_swing + swing * sway, "right_swing": key.right_swing - swing * sway}
        return replace(key, height=key.height + rise * sway, **arms).pose()

    return pose_at


FISTS = (35, 14, 120)
STAND = Key()
CROUCH = Key(height=0.68, forward=-0.08, pitch=22, bend=9).arms((25, 14, 55), (25, 14, 55))
GUARD = Key(height=0.91, pitch=5, bend=3).arms(FISTS, FISTS)
AIRBORNE = Key(pitch=4, left_step=0.16, left_lift=0.14, right_step=-0.12, right_lift=0.2).arms(
    (20, 45, 40), (5, 45, 40)
)
AIM = Key(bend=2, twist=-4).arms((62, -62, 46), (58, -42, 56))

SNEAK = replace(
    WALK,
    frames=40,
    stance_frames=24,
    speed=0.8,
    landing=Vec(0.1, 0, 0.34),
    pitch=[(0, -8), (5, 0), (14, 0), (24, 30), (26, 36), (33, 10), (40, -8)],
    lift=0.1,
    height=0.73,
    bounce=0.012,
    forward_lean=36,
    arm_swing=10,
    arm_carry=25,
    elbow=55,
)


def aiming(degrees: float) -> Key:
    """Aims so far up. The back takes half, and the arms the rest."""
    raised = {"left_swing": AIM.left_swing + degrees / 2, "right_swing": AIM.right_swing + degrees / 2}
    return replace(AIM, bend=AIM.bend - degrees / 4, gaze=2 - degrees, **raised)


def held(name: str, key: Key) -> Clip:
    return keyed(name, {0: key, 10: key}, 10)


def punch(name: str, side: int) -> Clip:
    """With the left hand for a side of 1, and the right for -1."""
    drawn, thrown = (15, 18, 130), (102, -32, 8)
    wound = replace(GUARD, yaw=4 * side, twist=5 * side).arms(*(drawn, FISTS)[::side])
    struck = replace(GUARD, forward=0.09, pitch=9, yaw=-12 * side, twist=-12 * side).arms(
        *(thrown, FISTS)[::side]
    )
    return keyed(name, {0: GUARD, 4: wound, 9: struck, 12: struck, 20: GUARD, 24: GUARD})


def kick() -> Clip:
    chambered = replace(GUARD, pitch=-4, right_step=0.2, right_lift=0.42)
    struck = replace(GUARD, height=0.92, pitch=-20, bend=6, yaw=12, right_step=0.76, right_lift=0.68)
    return keyed(
        "kick",
        {0: GUARD, 2: GUARD, 8: chambered, 13: struck, 15: struck, 21: chambered, 28: GUARD, 34: GUARD},
    )


def lunge() -> Clip:
    """Leaps 1.5 m, and strikes as it lands. The root moves only while both feet are off the ground."""
    raised, down = (150, 16, 50), (75, -20, 10)
    coiled = replace(GUARD, height=0.78, pitch=18).arms((-20, 14, 60), (-20, 14, 60))
    flying = replace(AIRBORNE, travel=0.75, height=1.15, left_lift=0.36, right_lift=0.4, pitch=-4).arms(
        raised, raised
    )
    struck = replace(GUARD, travel=1.5, height=0.76, pitch=20, bend=8).arms(down, down)
    landed = replace(GUARD, travel=1.5)
    return keyed("lunge", {0: GUARD, 6: coiled, 14: flying, 22: struck, 26: struck, 36: landed, 40: landed})


def landing() -> Clip:
    """The feet touch at frame 6."""
    touching = Key(height=0.95).arms((15, 35, 30), (15, 35, 30))
    low = replace(CROUCH, height=0.76).arms((30, 25, 40), (30, 25, 40))
    return keyed("land", {0: AIRBORNE, 6: touching, 12: low, 24: STAND}, 2)


CLIPS = [
    Clip("crouch", 60, 10, swaying(CROUCH, 0.006, 1)),
    Clip("sneak", SNEAK.frames, 1, SNEAK.pose_at),
    keyed(
        "jump", {0: replace(CROUCH, height=0.84), 4: Key().arms((70, 25, 40), (70, 25, 40)), 12: AIRBORNE}, 2
    ),
    Clip("fall", 30, 5, swaying(AIRBORNE, 0, 8)),
    landing(),
    punch("jab", 1),
    punch("cross", -1),
    kick(),
    lunge(),
    keyed(
        "flinch",
        {
            0: STAND,
            4: Key(height=0.92, forward=-0.07, pitch=-10, bend=-7, gaze=-14).arms((30, 25, 50), (30, 25, 50)),
            16: STAND,
        },
        2,
    ),
    held("aim", AIM),
    held("aim_up", aiming(60)),
    held("aim_down", aiming(-60)),
    keyed("shoot", {0: AIM, 2: replace(AIM, bend=-4, gaze=-3), 10: AIM}),
]
