//! The arithmetic of a step, for any number of lanes.
//!
//! Each row is integrated, then its links are relaxed, and then its limits and collisions give its joints' rotations.

use super::collider::Collider;
use super::layout::{Contact, Row};
use super::past::{Head, Tail};
use super::scene::{Motion, Step};
use crate::math::fields::{Fields, lane_struct};
use crate::math::real::{Choose, Mask, Operand, Real};
use crate::math::spatial::{Quaternion, Similarity, Trs, Vector};

pub(super) const LINK_ITERATIONS: usize = 2;
/// The share of its length by which a settling tail moves along its force in a step.
const SETTLING_PACE: f32 = 0.3;
/// The most metres that it moves in a row with colliders, so that it does not pass through them.
const CAREFUL_PACE: f32 = 0.04;
/// Adding and subtracting this rounds away what would decay into subnormal numbers, which are slow.
const ROUNDER: f32 = 1.0 / 1024.0;

lane_struct! {
    /// A joint's settings for one step. Lengths are in the joint's units. All are zero in a spare lane.
    pub(super) struct Parameters<L> {
        pub(super) axis: Vector<L>,
        pub(super) length: L,
        /// The share of its length by which the tail is drawn along the animated direction.
        pub(super) pull: L,
        /// The shares of its speed that the tail keeps.
        pub(super) after_damping: L,
        pub(super) after_drag: L,
        /// The metres that gravity adds to a step, and the seconds for which the wind acts in it.
        pub(super) gravity: Vector<L>,
        pub(super) wind: L,
        pub(super) inertia: L,
        pub(super) radius: L,
        pub(super) limit_cosine: L,
        pub(super) limit_sine: L,
        /// The furthest that it may be from its two neighbours; zero for none.
        pub(super) first_link: L,
        pub(super) second_link: L,
    }
}

lane_struct! {
    /// A joint between the phases of a step.
    pub(super) struct Swinging<L> {
        /// It comes first, for its neighbours to read.
        pub(super) tail: Vector<L>,
        /// The joint before it bends, and the direction and length of its bone.
        frame: Similarity<L>,
        axis: Vector<L>,
        length: L,
        /// Where the tail was.
        start: Vector<L>,
    }
}

impl Parameters {
    pub(super) const ROWS: usize = <Self as Fields<f32>>::COUNT;
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum StepKind {
    /// Settling, from the animated directions.
    Starting,
    /// Creeping towards rest, with no velocity.
    Settling,
    Moving,
}

/// A step's inputs in lanes.
pub(super) struct Scene<L> {
    pub(super) step: Step<L>,
    pub(super) motion: Motion<L>,
    pub(super) kind: StepKind,
    pub(super) has_centre: bool,
}

#[inline(always)]
fn with_length<L: Real>(vector: Vector<L>, length: L) -> Vector<L> {
    vector * (length / vector.length_squared().at_least(1e-30).root())
}

/// A joint's rotation with a share of a bend.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn bent<L: Real>(rotation: Quaternion<L>, mut bend: Quaternion<L>, weight: L) -> Quaternion<L> {
    let is_faded = weight.lt(1.0) & weight.is_set();
    if is_faded.any() {
        bend = Quaternion::identity(weight).nlerp(bend, weight).when(is_faded, bend);
    }
    (bend * rotation).renormalized()
}

impl<L: Real> Scene<L> {
    /// Moves a tail by its velocity and forces. It takes the joint's parent and its local transform in the frame's pose.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn integrate(
        &self,
        row: &Row,
        own: &Parameters<L>,
        (parent, Trs { translation, rotation, scale }): (Similarity<L>, Trs<L>),
        (last_head, last): (Head<L>, Tail<L>),
    ) -> (Swinging<L>, Head<L>) {
        let (Self { step, motion, kind, .. }, one) = (self, Vector::splat(own.length, glam::Vec3::ONE));
        let mut local = Similarity::of_parts(translation, rotation, scale.when(own.length.is_set(), one)).0;
        if *kind != StepKind::Starting && step.interpolates() {
            local = step.between(&last_head.local, local);
        }
        let frame = parent.child(&local);
        let (head, length) = (frame.translation, own.length * frame.scale.abs());
        let axis = frame.rotation.rotate(own.axis).negated_where(frame.scale.lt(0.0));

        let mut gravity = own.gravity;
        if step.has_tilt.is_set().any() {
            gravity = step.tilt.rotate(gravity).when(step.has_tilt.is_set(), gravity);
        }
        let (force, wind) = (axis * (own.pull * length) + gravity, step.wind * own.wind);
        let (mut start, mut velocity, mut from) = (last.position, last.velocity, last_head.position);
        let bone = if *kind == StepKind::Moving {
            if self.has_centre {
                let carried = &motion.carried;
                (start, velocity, from) =
                    (carried.point(start), carried.vector(velocity), carried.point(from));
            }
            start = start + motion.drift.point(last.position) * own.inertia;
            velocity = velocity + motion.drift.vector(last.velocity) * own.inertia;
            if step.has_unfelt_change.is_set().any() {
                let unfelt = motion.unfelt.point(last.position) * own.inertia;
                velocity = (velocity + unfelt).when(step.has_unfelt_change.is_set(), velocity);
            }
            let of_head = head - (from + motion.drift.point(last_head.position) * own.inertia);
            velocity = of_head.when(step.is_joining.is_set(), of_head.lerp(velocity, own.after_damping));
            (start - head) + wind.lerp(velocity, own.after_drag) + force
        } else {
            let bone = if *kind == StepKind::Starting { axis * length } else { start - from };
            let pace = (length * SETTLING_PACE).at_most(if row.contacts.is_empty() {
                f32::MAX
            } else {
                CAREFUL_PACE
            });
            bone + (force + wind * (-own.after_drag + 1.0)).normalized() * pace
        };
        let rounder = one * length.all(ROUNDER);
        let tail = head + with_length((bone + rounder) - rounder, length);
        (Swinging { tail, frame, axis, length, start }, Head { position: head, local })
    }

    /// The joint's rotation in the pose, and where that is finite. Elsewhere it is the animated one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn shown(
        &self,
        animated: Quaternion<L>,
        last_bend: Quaternion<L>,
        mut bend: Quaternion<L>,
    ) -> (Quaternion<L>, L::Mask) {
        if self.step.trial.is_set().any() {
            bend = last_bend.nlerp(bend, self.step.trial).when(self.step.trial.is_set(), bend);
        }
        let rotation = bent(animated, bend, self.step.weight);
        let is_finite = rotation.dot(rotation).finite();
        (rotation.when(is_finite, animated), is_finite)
    }
}

impl<L: Real> Swinging<L> {
    /// Its tail, drawn towards its neighbours' and pushed so that the links to them clear spheres and capsules.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn linked<C: Operand<L>>(
        &self,
        own: &Parameters<L>,
        neighbours: [Vector<L>; 2],
        (row, colliders): (&Row, &[Collider<C>]),
        applies: impl Fn(&Contact) -> L::Mask,
    ) -> Vector<L> {
        let Self { tail, frame, length, .. } = *self;
        let (scale, mut moved) = (frame.scale.abs(), tail);
        for (side, neighbour) in neighbours.iter().enumerate() {
            let longest = if side == 0 { own.first_link } else { own.second_link } * scale;
            let span = *neighbour - tail;
            let distance = span.length().at_least(1e-10);
            let mut shift = span * ((distance - longest).at_least(0.0) / distance * 0.5);
            for contact in row.contacts.iter().filter(|contact| !contact.is_inside) {
                let applies = applies(contact);
                if let Collider::Round(round) = &colliders[contact.collider]
                    && let Some((push, is_hit)) =
                        round.splat(length).push_link(tail, span, own.radius * scale, applies)
                {
                    shift = (shift + push).when(is_hit, shift);
                }
            }
            moved = (moved + shift).when(longest.is_set(), moved);
        }
        let moved = frame.translation + with_length(moved - frame.translation, length);
        moved.when((own.first_link + own.second_link).is_set(), tail)
    }

    /// Applies its limit and collisions, and turns the joint to its tail. Returns the joint, the tail and the bend.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn finished<C: Operand<L>>(
        &self,
        own: &Parameters<L>,
        parent: Quaternion<L>,
        (row, colliders): (&Row, &[Collider<C>]),
        applies: impl Fn(&Contact) -> L::Mask,
    ) -> (Similarity<L>, Tail<L>, Quaternion<L>) {
        let Self { mut tail, frame, axis, length, start } = *self;
        let head = frame.translation;
        let is_beyond = (tail - head).dot(axis).lt(own.limit_cosine * length) & own.length.is_set();
        if is_beyond.any() {
            let aside = (tail - head).rejected_from(axis).normalized();
            tail = (head + (axis * own.limit_cosine + aside * own.limit_sine) * length).when(is_beyond, tail);
        }
        let radius = own.radius * frame.scale.abs();
        for contact in &row.contacts {
            let applies = applies(contact);
            if let Some((depth, normal)) =
                colliders[contact.collider].push((tail, radius), contact.is_inside, applies)
            {
                let is_hit = depth.is_set() & applies;
                if is_hit.any() {
                    tail = (head + with_length(tail - head + normal * depth, length)).when(is_hit, tail);
                }
            }
        }

        let bone = tail - head;
        let cosine = (length + axis.dot(bone)).at_least(length * 1e-6 + 1e-15);
        let turn = Quaternion::new(axis.cross(bone), cosine).normalized();
        (
            Similarity { rotation: turn * frame.rotation, ..frame },
            Tail { position: tail, velocity: tail - start },
            Quaternion::new(parent.unrotate(turn.xyz), turn.w),
        )
    }
}
