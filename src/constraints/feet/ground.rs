//! The ground under one foot: how it has moved in character space, and the host's new hit.

use super::leg_setup::RestLeg;
use super::place::Solve;
use super::planar::Planar;
use super::{FootState, SolveContext};
use crate::math::fields::lane_struct;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Affine, Vector};

/// Ground that moves by more than the first number of leg lengths, plus the second for each second, means a
/// teleport or a shift of the world's origin.
const LONGEST_MOVE: [f32; 2] = [0.5, 40.0];
/// A look-ahead hit beyond this many leg lengths counts as none, so that its distance cannot overflow.
const FARTHEST_AHEAD: f32 = 1000.0;
/// Stands for no hit under the look-ahead probe.
pub(super) const NO_POINT: Vector = Vector { x: 1e17, y: 1e17, z: 1e17 };

lane_struct! {
    /// The host's hit, in world space.
    pub(super) struct PendingHit<L> {
        pub(super) point: Vector<L>,
        /// Zero once a solve has taken the hit.
        pub(super) normal: Vector<L>,
        /// Under the look-ahead probe, or [`NO_POINT`].
        pub(super) ahead: Vector<L>,
    }
}

lane_struct! {
    /// What moves with the ground: the footprint as last shown, and the plane through it.
    pub(super) struct Support<L> {
        pub(super) point: Vector<L>,
        pub(super) slope: Planar<L>,
        pub(super) heading: Planar<L>,
    }
}

/// The host's new hit, in character space.
pub(super) struct Hit<L: Real> {
    pub(super) plane: Support<L>,
    pub(super) is_usable: L::Mask,
    pub(super) ahead: Vector<L>,
    pub(super) has_ahead: L::Mask,
}

impl<L: Real> PendingHit<L> {
    #[inline(always)]
    pub(super) fn has_ahead(&self) -> L::Mask {
        self.ahead.y.lt(NO_POINT.y)
    }
}

impl<L: Real> Support<L> {
    #[inline(always)]
    pub(super) fn height_at(&self, place: Planar<L>) -> L {
        self.point.y + self.slope.dot(place - Planar::of(self.point))
    }

    /// After a rigid motion, given as the displacement of each point.
    #[inline(always)]
    pub(super) fn displaced(&self, displacement: &Affine<L>) -> Self {
        let (Self { point, slope, heading }, Affine { x, y, z, .. }) = (*self, *displacement);
        let normal = Vector::new(-slope.x, slope.x.all(1.0), -slope.z) + (y - (x * slope.x + z * slope.z));
        Self {
            point: point + displacement.point(point),
            slope: Planar::slope_of(normal),
            heading: (heading + (Planar::of(x) * heading.x + Planar::of(z) * heading.z)).normalized(),
        }
    }
}

impl<L: Real> FootState<L> {
    /// The footprint that the last solve showed, in that solve's character space.
    #[inline(always)]
    pub(super) fn last_shown(&self) -> Vector<L> {
        (Planar::of(self.footprint) + self.offset.shift()).at_height(self.footprint.y)
    }

    /// Moves the support to this solve's character space, and returns its velocity there.
    #[inline(always)]
    pub(super) fn follow_ground(&mut self, solve: &Solve<L>, rest: &RestLeg) -> Vector<L> {
        let (last_point, mut support) = (self.last_shown(), self.support.displaced(&solve.displacement));
        let limit = (solve.seconds * LONGEST_MOVE[1] + LONGEST_MOVE[0]).at_most(100.0) * rest.length;
        let has_jumped = !(support.point - last_point).length_squared().le(limit * limit)
            | !(support.slope.x + support.slope.z + support.heading.x + support.heading.z).finite();
        if has_jumped.any() {
            let point = last_point + solve.ground_velocity * solve.seconds.at_most(0.1);
            support = Support { point, ..self.support }.when(has_jumped, support);
        }
        self.support = support;
        (support.point - last_point) * solve.rate
    }

    /// Takes the host's new hit, and ages the old one. `place` is the animated footprint's.
    #[inline(always)]
    pub(super) fn take_hit(&mut self, solve: &Solve<L>, rest: &RestLeg, place: Planar<L>) -> Hit<L> {
        let (SolveContext { world, inverse, .. }, footing) = (solve.context, &solve.setup.footing);
        let is_new = !self.hit.normal.is_zero();
        let plane = Support {
            point: inverse.vector(self.hit.point - world.translation),
            slope: Planar::slope_of(world.transposed(self.hit.normal)),
            ..self.support
        };
        // Ground far beyond the leg's reach counts as none.
        let is_near = (plane.height_at(place) - footing.floor).abs().le(rest.length + footing.max_drop);
        let is_recent = self.hit_age.le(footing.max_age);
        let is_usable = is_new & is_near & is_recent;
        self.has_ground = place.x.flag(is_usable | (!is_new & is_recent & self.has_ground.is_set()));
        self.hit_age = self.hit_age.when(solve.settles, self.hit_age + solve.seconds);
        self.hit.normal = Vector::zero(place.x);

        let has_ahead = is_usable & self.hit.has_ahead();
        let ahead =
            if has_ahead.any() { inverse.vector(self.hit.ahead - world.translation) } else { plane.point };
        let farthest = FARTHEST_AHEAD * rest.length;
        Hit { plane, is_usable, ahead, has_ahead: has_ahead & ahead.length_squared().lt(farthest * farthest) }
    }
}
