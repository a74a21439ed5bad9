//! The first guess for a VR avatar: where its pelvis and its untracked feet are, given the head and the hands.
//!
//! As the head comes down, the body crouches, kneels and then lies prone. If the head tips back or to a side, the body
//! sits and then lies that way.

use super::pull::{Pull, PullKind};
use super::start::heading;
use super::tree::Tree;
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Vector};
use glam::Vec2;

/// The feet stay where they are animated while the body is within this distance and angle of them.
const STANCE: [f32; 2] = [0.12, 0.5];
/// In shares of the head's animated height: between these the body goes down to the floor, and from all fours to prone.
const KNEELING: [f32; 2] = [0.38, 0.7];
const LYING: [f32; 2] = [0.1, 0.5];
/// In shares of the pelvis's animated height: how high it is on all fours, and on the floor.
const KNEELING_PELVIS: f32 = 0.5;
const LYING_PELVIS: f32 = 0.06;
/// The tangent of the angle by which the head must tip back for the body to lean back.
const LEANING_BACK: f32 = 0.5;
/// In radians: how far the feet tip behind a body that kneels, and ahead of one that sits.
const FOOT_TIP: [f32; 2] = [2.4, 1.0];

/// The inverse of [`heading`] for any rotation. It shrinks as the rotation tips Y over.
fn facing(Quaternion { xyz: Vector { y, .. }, w }: Quaternion) -> Vec2 {
    Vec2::new(w * w - y * y, 2.0 * w * y)
}

/// The rotation vector that tips Y towards a level direction, by its length.
fn tipping(towards: Vector) -> Vector {
    Vector::new(towards.z, 0.0, -towards.x)
}

/// How an avatar is placed.
#[derive(Default)]
pub(super) struct Posture {
    /// The root's rotation, its level heading and the feet's height in the animated pose.
    animated: Quaternion,
    forward: Vector,
    floor: f32,
    /// From 0 on its feet to 1 on the floor.
    lowness: f32,
    /// The level direction from the pelvis to the feet, and how far that is behind the body, from 0 to 1.
    legs: Vector,
    proneness: f32,
}

impl Tree<'_> {
    pub(super) fn place_under_head(&mut self) -> Posture {
        let is_on_head = |pull: &&Pull| Some(self.nodes[pull.node].joint) == self.body.head;
        let is_on_foot = |pull: &&Pull| self.body.feet.contains(&self.nodes[pull.node].joint);
        let (head, shift) = Self::mean(self.positions().filter(is_on_head));
        let gazes = self.pulls.iter().filter(|pull| pull.kind == PullKind::Orientation).filter(is_on_head);
        let gaze = Quaternion::from_vector(Self::mean(gazes).1);
        let floor = self.positions().filter(is_on_foot).map(|pull| pull.point.y).fold(0.0, f32::min);
        let (standing, height) = ((head.y - floor).max(1e-6), head.y + shift.y - floor);
        let stands = floor < 0.0 && head.y > 0.0;
        let lowness =
            if stands { 1.0 - (height / standing).smooth_step(KNEELING[0], KNEELING[1]) } else { 0.0 };

        // Hands that are far apart say more about an upright body than the head does.
        let trackers = Self::best_turn(self.positions().filter(|pull| pull.task.is_some()));
        let mut turn = heading(facing(gaze) + trackers * ((2.0 - 2.0 * lowness) / (trackers.length() + 0.5)));
        let root = &self.nodes[0];
        let forward = (root.rotation * root.to_joint).rotate(self.body.root_forward).with_y(0.0).normalized();
        let ahead = turn.rotate(forward);
        // A body that crouches leans forwards, so its hips go back and drop less than its head.
        let drop = (-shift.y).max(0.0);
        let crouch = (ahead * (-0.9 * drop / (1.0 + 2.0 * drop))).with_y(0.15 * drop) * (1.0 - lowness);

        let mut posture = Posture { animated: root.neutral, forward, floor, lowness, ..Posture::default() };
        if lowness > 0.0 {
            // The trunk leans where the crown points, and away from feet that are tracked.
            let crown = gaze.rotate((forward * LEANING_BACK).with_y(1.0));
            let tracked = self.positions().filter(is_on_foot).filter(|pull| pull.task.is_some());
            let lean = tracked.fold(crown, |sum, foot| sum + (head + shift - foot.point - foot.error) * 2.0);
            let lean = lean.with_y(0.0) * (1.0 / (lean.with_y(0.0).length_squared() + 0.01).sqrt());
            posture.proneness = lean.dot(ahead).smooth_step(-0.3, 0.9);
            let kneeling = posture.proneness * (height / standing).smooth_step(LYING[0], LYING[1]);
            let pelvis = -floor * LYING_PELVIS.lerp(KNEELING_PELVIS, kneeling);
            // The arc cosine is rounded off, since it is steep where the trunk is upright.
            let sinking = (1.0 - (height - pelvis) / head.length()).clamped(0.0, 1.2);
            let angle = 1.62 * sinking / (sinking + 0.1).sqrt();
            turn = Quaternion::from_vector(tipping(lean * (angle * lowness * (2.0 - lowness)))) * turn;
            posture.legs = ahead.lerp(-lean, posture.proneness.max(sinking.smooth_step(0.0, 0.5)));
        }
        self.move_root(head, turn, shift + crouch);
        posture
    }

    /// Takes the planted feet along with a root that has left them, and lays the legs out on the floor.
    pub(super) fn carry_feet(
        &mut self,
        Posture { animated, forward, floor, lowness, legs, proneness }: Posture,
    ) {
        let (root, turned) = (self.nodes[0].offset, self.nodes[0].neutral * animated.conjugate());
        let (shift, angle) = (root.with_y(0.0), facing(turned).y.arctangent(facing(turned).x));
        let shift = shift * shift.length().smooth_step(STANCE[0], 4.0 * STANCE[0]).lerp(1.0, lowness);
        let angle = angle * angle.abs().smooth_step(0.5 * STANCE[1], 3.0 * STANCE[1]).lerp(1.0, lowness);
        let turn = Quaternion::from_vector(Vector::new(0.0, angle, 0.0));
        // The lower the pelvis, the straighter the legs must be for the knees to stay above the floor.
        let raised = ((root.y - floor) / -floor.min(-1e-6)).smooth_step(0.2, 0.7);
        let stretch = (legs * (0.9 + 0.1 * proneness - 0.5 * raised)).with_y(0.1 * proneness) * -floor;
        let tip =
            Quaternion::from_vector(tipping(legs * (-lowness * FOOT_TIP[1].lerp(FOOT_TIP[0], proneness))));
        for pull in self.pulls.iter_mut().filter(|pull| pull.task.is_none()) {
            let standing = turn.rotate(pull.target) + shift;
            let lying = shift + stretch + turned.rotate(pull.target.with_y(0.0).rejected_from(forward));
            pull.target = standing.lerp(lying.with_y(pull.target.y + lying.y.max(0.0)), lowness);
            pull.orientation = tip * turn * pull.orientation;
        }
        self.measure();
    }
}
