//! The shapes and planes that springs collide with.

use super::Plane;
use crate::constraints::Shape;
use crate::math::real::{Choose, Mask, Operand, Real};
use crate::math::spatial::{Quaternion, Similarity, Vector};
use glam::Vec3;

/// A collider in the space of what carries it, or in character space. `C` is a float that all lanes share, or lanes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Collider<C = f32> {
    /// A sphere or a capsule.
    Round(Round<C>),
    /// A box, a cylinder or a cone.
    Prism(Prism<C>),
    Plane {
        point: Vector<C>,
        normal: Vector<C>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Round<C> {
    start: Vector<C>,
    axis: Vector<C>,
    /// The reciprocal of the axis's squared length; zero for a sphere.
    per_square: C,
    radius: C,
    /// How much larger the radius is at the axis's end.
    taper: C,
    is_sphere: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Prism<C> {
    centre: Vector<C>,
    rotation: Quaternion<C>,
    /// Half of its size at the bottom, and at the top.
    bottom: Vector<C>,
    top: Vector<C>,
    is_round: bool,
}

#[inline(always)]
fn splat<L: Real, C: Operand<L>>(like: L, vector: Vector<C>) -> Vector<L> {
    Vector::new(vector.x.like(like), vector.y.like(like), vector.z.like(like))
}

impl Collider {
    pub(super) fn of_shape(shape: &Shape) -> Self {
        let ((ends, half_length), centre) = (shape.solid.halves(), Vector::from(shape.position));
        let rotation = Quaternion::from(shape.rotation);
        if !shape.solid.has_round_ends() {
            let [bottom, top] = ends.map(|end| Vector::new(end.x, half_length, end.y));
            return Self::Prism(Prism { centre, rotation, bottom, top, is_round: shape.solid.is_round() });
        }
        let half = rotation.rotate((Vec3::Y * half_length).into());
        let per_square = if half_length > 0.0 { 0.25 / (half_length * half_length) } else { 0.0 };
        Self::Round(Round {
            start: centre - half,
            axis: half + half,
            per_square,
            radius: ends[0].x,
            taper: ends[1].x - ends[0].x,
            is_sphere: per_square == 0.0,
        })
    }

    pub(super) fn of_plane(plane: &Plane) -> Self {
        Self::Plane { point: plane.position.into(), normal: plane.normal.normalize().into() }
    }
}

impl<L: Real> Collider<L> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn placed(&self, by: &Similarity<L>) -> Self {
        let (size, is_mirror) = (by.scale.abs(), by.scale.lt(0.0));
        match *self {
            Self::Round(Round { start, axis, per_square, radius, taper, is_sphere }) => Self::Round(Round {
                start: by.point(start),
                axis: by.vector(axis),
                per_square: per_square / (size * size).at_least(1e-20),
                radius: radius * size,
                taper: taper * size,
                is_sphere,
            }),
            Self::Prism(Prism { centre, rotation, bottom, top, is_round }) => Self::Prism(Prism {
                centre: by.point(centre),
                rotation: by.rotation * rotation,
                // A mirror turns it upside down.
                bottom: top.when(is_mirror, bottom) * size,
                top: bottom.when(is_mirror, top) * size,
                is_round,
            }),
            Self::Plane { point, normal } => Self::Plane {
                point: by.point(point),
                normal: by.rotation.rotate(normal).negated_where(is_mirror),
            },
        }
    }
}

impl<C: Copy> Collider<C> {
    #[inline(always)]
    pub(super) fn splat<L: Real>(&self, like: L) -> Collider<L>
    where
        C: Operand<L>,
    {
        match self {
            Self::Round(round) => Collider::Round(round.splat(like)),
            Self::Prism(prism) => Collider::Prism(prism.splat(like)),
            &Self::Plane { point, normal } => {
                Collider::Plane { point: splat(like, point), normal: splat(like, normal) }
            }
        }
    }

    /// How far a ball must move to be clear of it, and in which direction. `None` if it is clear in all lanes that
    /// `applies` to. The depth is not positive in a lane that is clear.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn push<L: Real>(
        &self,
        (centre, radius): (Vector<L>, L),
        is_inside: bool,
        applies: L::Mask,
    ) -> Option<(L, Vector<L>)>
    where
        C: Operand<L>,
    {
        let (distance, normal) = match self {
            Self::Round(round) => {
                let (away, own_radius) = round.splat(radius).away_from_axis(centre);
                let (square, reach) = (away.length_squared(), own_radius + radius);
                if !is_inside && !(square.lt(reach * reach) & applies).any() {
                    return None;
                }
                let length = square.at_least(1e-20).root();
                let distance = length - own_radius;
                // The early return must not decide for a lane that rounding leaves in doubt.
                let distance =
                    if is_inside { distance } else { distance.when(square.lt(reach * reach), radius) };
                (distance, away * length.reciprocal())
            }
            Self::Prism(prism) => {
                let prism = prism.splat(radius);
                let (distance, normal) = prism.distance(prism.rotation.unrotate(centre - prism.centre));
                (distance, prism.rotation.rotate(normal))
            }
            &Self::Plane { point, normal } => {
                let normal = splat(radius, normal);
                ((centre - splat(radius, point)).dot(normal), normal)
            }
        };
        Some(if is_inside { (distance + radius, -normal) } else { (radius - distance, normal) })
    }
}

impl<C: Copy> Round<C> {
    #[inline(always)]
    pub(super) fn splat<L: Real>(&self, like: L) -> Round<L>
    where
        C: Operand<L>,
    {
        Round {
            start: splat(like, self.start),
            axis: splat(like, self.axis),
            per_square: self.per_square.like(like),
            radius: self.radius.like(like),
            taper: self.taper.like(like),
            is_sphere: self.is_sphere,
        }
    }
}

impl<L: Real> Round<L> {
    /// From the nearest point of the axis to a point, and the radius there.
    #[inline(always)]
    fn away_from_axis(&self, point: Vector<L>) -> (Vector<L>, L) {
        let away = point - self.start;
        if self.is_sphere {
            return (away, self.radius);
        }
        let along = (away.dot(self.axis) * self.per_square).clamped(0.0, 1.0);
        (away - self.axis * along, self.radius + along * self.taper)
    }

    /// The shift of a link's start that clears the link, if its end moves by its own share too, and the lanes that need
    /// it. `None` if there are none among those that it `applies` to.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn push_link(
        &self,
        start: Vector<L>,
        span: Vector<L>,
        radius: L,
        applies: L::Mask,
    ) -> Option<(Vector<L>, L::Mask)> {
        let (axis, offset) = (self.axis, start - self.start);
        // The nearest point to the endless axis, and then to the nearest point of the real one.
        let (square, across) = (span.length_squared().at_least(1e-12), span.dot(axis));
        let slope = across * offset.dot(axis) * self.per_square - span.dot(offset);
        let share =
            (slope / (square - across * across * self.per_square).at_least(square * 1e-3)).clamped(0.0, 1.0);
        let (away, _) = self.away_from_axis(start + span * share);
        let share = (share - away.dot(span) / square).clamped(0.0, 1.0);
        let (away, own_radius) = self.away_from_axis(start + span * share);
        let is_hit = away.length_squared().lt((own_radius + radius) * (own_radius + radius)) & applies;
        if !is_hit.any() {
            return None;
        }
        let (length, own) = (away.length_squared().at_least(1e-20).root(), -share + 1.0);
        // At its start, the link on the other side pushes as well.
        let part = own / (own * own + share * share) * (share * 2.0 + 0.5).at_most(1.0);
        Some((away * ((own_radius + radius - length).at_least(0.0) * part / length), is_hit))
    }
}

impl<C: Copy> Prism<C> {
    #[inline(always)]
    fn splat<L: Real>(&self, like: L) -> Prism<L>
    where
        C: Operand<L>,
    {
        let Self { centre, rotation, bottom, top, is_round } = *self;
        let rotation = Quaternion::new(splat(like, rotation.xyz), rotation.w.like(like));
        Prism {
            centre: splat(like, centre),
            rotation,
            bottom: splat(like, bottom),
            top: splat(like, top),
            is_round,
        }
    }
}

impl<L: Real> Prism<L> {
    /// The signed distance of a point of its own space, and the direction in which it grows. Sloping sides count as upright.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn distance(&self, point: Vector<L>) -> (L, Vector<L>) {
        let (zero, one, half_length) = (point.x.all(0.0), point.x.all(1.0), self.top.y);
        let height = (point.y * 0.5 / half_length.at_least(1e-20) + 0.5).clamped(0.0, 1.0);
        let Vector { x: half_x, z: half_z, .. } = self.bottom.lerp(self.top, height);
        let (mut side, mut beside) =
            (Vector::new(one.negated_where(point.x.lt(0.0)), zero, zero), point.x.abs() - half_x);
        let (front, mut before) =
            (Vector::new(zero, zero, one.negated_where(point.z.lt(0.0))), point.z.abs() - half_z);
        if self.is_round {
            let level = point.with_y(zero);
            (side, beside, before) = (level.normalized(), level.length() - half_x, zero.all(f32::MIN));
        }
        let (lid, above) =
            (Vector::new(zero, one.negated_where(point.y.lt(0.0)), zero), point.y.abs() - half_length);
        let outside = side * beside.at_least(0.0) + lid * above.at_least(0.0) + front * before.at_least(0.0);
        let deepest = beside.at_least(before).at_least(above);
        let nearest = side.when(beside.equals(deepest), front.when(before.equals(deepest), lid));
        (
            outside.length().when(deepest.is_set(), deepest),
            outside.normalized().when(deepest.is_set(), nearest),
        )
    }
}
