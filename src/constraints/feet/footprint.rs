//! Splits an animated foot into a flat footprint and a roll over its heel or ball, and says where to cast rays.

use super::leg_setup::RestLeg;
use super::planar::Planar;
use super::{BodyState, FootState};
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Affine, Quaternion, Similarity, Vector};

/// The pivot passes from heel to ball while their heights differ by less than this share of the leg's length.
const PIVOT_BLEND: f32 = 0.002;

/// Where a foot would be if it rolled flat about the lower of its heel and ball.
#[derive(Clone, Copy)]
pub(super) struct Footprint<L> {
    /// Under the flat foot's ankle.
    pub(super) place: Planar<L>,
    /// Of the lower of heel and ball.
    pub(super) height: L,
    /// The unit vector from heel to ball.
    pub(super) heading: Planar<L>,
}

impl<L: Real> Footprint<L> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn of(rest: &RestLeg, ankle: &Similarity<L>) -> Self {
        // The axes of the sole are the columns of this rotation's matrix: X sideways, Y up and Z forwards.
        let Quaternion { xyz: Vector { x, y, z }, w } =
            ankle.rotation * Quaternion::splat(ankle.scale, rest.sole_axes);
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let (xx, yy, zz, xy, xz, yz) = (x * x2, y * y2, z * z2, x * y2, x * z2, y * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        let up = Vector::new(xy - wz, -(xx + zz) + 1.0, yz + wx);
        let forward = Vector::new(xz + wy, yz - wx, -(xx + yy) + 1.0);
        // The sideways axis gives a heading that holds while the foot points down. The small constant keeps its
        // length from vanishing when the foot lies on its side.
        let heading = Planar { x: wy - xz, z: -(yy + zz) + 1.000_001 }.normalized();

        // It is negative under a mirror, which turns both axes round and leaves their cross product alone.
        let scale = ankle.scale * rest.inverse_scale;
        let ball_is_higher = forward.y * scale * ((rest.heel + rest.ball) / (PIVOT_BLEND * rest.length));
        let on_heel = (ball_is_higher + 0.5).clamped(0.0, 1.0);
        let along = on_heel * -(rest.heel + rest.ball) + rest.ball;
        let pivot = ankle.translation + (forward * (along * scale) - up * (scale * rest.ankle_height));
        Self { place: Planar::of(pivot) - heading * (along * scale.abs()), height: pivot.y, heading }
    }
}

/// The heel, the ball and the look-ahead point of a foot, in the world. `ankle` is the animated one.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(in crate::constraints) fn probes<L: Real>(
    rest: &RestLeg,
    body: &BodyState<L>,
    foot: &FootState<L>,
    ankle: impl FnOnce() -> Similarity<L>,
    world: &Affine<L>,
) -> [Vector<L>; 3] {
    let (is_down, offset) = (foot.contact.is_down.is_set(), foot.offset.shift());
    let (mut point, mut heading, mut space) = (foot.support.point, foot.support.heading, *world);
    if is_down.any() {
        // A planted foot stays where it was in the world, unless the character has jumped to another place.
        let shown = foot.last_shown();
        let moved = body.world.point(point) - world.point(shown);
        let stays = moved.length_squared().le(world.y.length_squared() * (rest.length * rest.length));
        point = point.when(stays, shown) + foot.clearance.lead.at_height(point.x.all(0.0));
        space = body.world.when(is_down & stays, space);
    }
    if (!is_down).any() {
        let animated = Footprint::of(rest, &ankle());
        point = point.when(is_down, (animated.place + offset).at_height(animated.height));
        heading = heading.when(is_down, animated.heading.twisted(foot.offset.twist.value));
    }
    let lead = (heading * foot.clearance.planted_lead(rest)).when(is_down, foot.clearance.lead);
    // A host that looks ahead gets a ball that reaches into the toes, whose joint moves forwards as the heel lifts.
    let looks_ahead = foot.has_ground.is_set() & foot.hit.has_ahead();
    let ball = point.x.all(rest.ball + 0.45 * rest.toes).when(looks_ahead, point.x.all(rest.ball));
    let (point, forward) = (space.point(point), space.x * heading.x + space.z * heading.z);
    [
        point + forward * point.x.all(-rest.heel),
        point + forward * ball,
        point + (space.x * lead.x + space.z * lead.z),
    ]
}
