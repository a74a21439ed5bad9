//! The shapes and planes that springs collide with.

use super::Plane;
use crate::constraints::Shape;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Similarity, Vector};
use glam::{Quat, Vec2, Vec3};

/// A collider in the space of what carries it, or in character space.
#[derive(Clone, Copy, Debug)]
pub(super) enum Collider {
    /// A sphere or a capsule.
    Round(Round),
    /// A box, a cylinder or a cone, with half of its size along X and Z at the bottom and at the top.
    Prism {
        centre: Vector,
        rotation: Quaternion,
        half_length: f32,
        ends: [Vec2; 2],
        is_round: bool,
    },
    Plane {
        point: Vector,
        normal: Vector,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Round {
    start: Vector,
    axis: Vector,
    /// The reciprocal of the axis's squared length; zero for a sphere.
    per_square: f32,
    radius: f32,
    /// How much larger the radius is at the axis's end.
    taper: f32,
}

impl Collider {
    pub(super) fn of_shape(shape: &Shape) -> Self {
        let ((ends, half_length), centre) = (shape.solid.halves(), Vector::from(shape.position));
        let rotation = Quaternion::from(shape.rotation);
        if !shape.solid.has_round_ends() {
            return Self::Prism { centre, rotation, half_length, ends, is_round: shape.solid.is_round() };
        }
        let half = rotation.rotate((Vec3::Y * half_length).into());
        let per_square = if half_length > 0.0 { 0.25 / (half_length * half_length) } else { 0.0 };
        Self::Round(Round {
            start: centre - half,
            axis: half + half,
            per_square,
            radius: ends[0].x,
            taper: ends[1].x - ends[0].x,
        })
    }

    pub(super) fn of_plane(plane: &Plane) -> Self {
        Self::Plane { point: plane.position.into(), normal: plane.normal.normalize().into() }
    }

    #[inline(always)]
    pub(super) fn placed(&self, by: &Similarity) -> Self {
        let size = by.scale.abs();
        match *self {
            Self::Round(Round { start, axis, per_square, radius, taper }) => Self::Round(Round {
                start: by.point(start),
                axis: by.vector(axis),
                per_square: per_square / (size * size).at_least(1e-20),
                radius: radius * size,
                taper: taper * size,
            }),
            Self::Prism { centre, rotation, half_length, ends, is_round } => Self::Prism {
                centre: by.point(centre),
                rotation: by.rotation * rotation,
                half_length: half_length * size,
                // A mirror turns it upside down.
                ends: if by.scale < 0.0 {
                    [ends[1] * size, ends[0] * size]
                } else {
                    [ends[0] * size, ends[1] * size]
                },
                is_round,
            },
            Self::Plane { point, normal } => Self::Plane {
                point: by.point(point),
                normal: by.rotation.rotate(normal).negated_where(by.scale < 0.0),
            },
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
    ) -> Option<(L, Vector<L>)> {
        let (distance, normal) = match self {
            Self::Round(round) => {
                let (away, own_radius) = round.away_from_axis(centre);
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
            &Self::Prism { centre: own, rotation, half_length, ends, is_round } => {
                let rotation = Quaternion::splat(radius, Quat::from(rotation));
                let inside = rotation.unrotate(centre - Vector::splat(radius, own.into()));
                let (distance, normal) = prism_distance(inside, half_length, ends, is_round);
                (distance, rotation.rotate(normal))
            }
            &Self::Plane { point, normal } => {
                let normal = Vector::splat(radius, normal.into());
                ((centre - Vector::splat(radius, point.into())).dot(normal), normal)
            }
        };
        Some(if is_inside { (distance + radius, -normal) } else { (radius - distance, normal) })
    }
}

impl Round {
    /// From the nearest point of the axis to a point, and the radius there.
    #[inline(always)]
    fn away_from_axis<L: Real>(&self, point: Vector<L>) -> (Vector<L>, L) {
        let (away, radius) = (point - Vector::splat(point.x, self.start.into()), point.x.all(self.radius));
        if self.per_square == 0.0 {
            return (away, radius);
        }
        let axis = Vector::splat(point.x, self.axis.into());
        let along = (away.dot(axis) * self.per_square).clamped(0.0, 1.0);
        (away - axis * along, radius + along * self.taper)
    }

    /// The shift of a link's start that clears the link, if its end moves by its own share too.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn push_link<L: Real>(&self, start: Vector<L>, span: Vector<L>, radius: L) -> Vector<L> {
        let (axis, offset) =
            (Vector::splat(radius, self.axis.into()), start - Vector::splat(radius, self.start.into()));
        // The nearest point to the endless axis, and then to the nearest point of the real one.
        let (square, across) = (span.length_squared().at_least(1e-12), span.dot(axis));
        let slope = across * offset.dot(axis) * self.per_square - span.dot(offset);
        let share =
            (slope / (square - across * across * self.per_square).at_least(square * 1e-3)).clamped(0.0, 1.0);
        let (away, _) = self.away_from_axis(start + span * share);
        let share = (share - away.dot(span) / square).clamped(0.0, 1.0);
        let (away, own_radius) = self.away_from_axis(start + span * share);
        let (length, own) = (away.length_squared().at_least(1e-20).root(), -share + 1.0);
        // At its start, the link on the other side pushes as well.
        let part = own / (own * own + share * share) * (share * 2.0 + 0.5).at_most(1.0);
        away * ((own_radius + radius - length).at_least(0.0) * part / length)
    }
}

/// The signed distance from a prism along Y, and the direction in which it grows. Sloping sides count as upright.
#[cfg_attr(not(debug_assertions), inline(always))]
fn prism_distance<L: Real>(
    point: Vector<L>,
    half_length: f32,
    [bottom, top]: [Vec2; 2],
    is_round: bool,
) -> (L, Vector<L>) {
    let (zero, one) = (point.x.all(0.0), point.x.all(1.0));
    let height = (point.y * (0.5 / half_length.max(1e-20)) + 0.5).clamped(0.0, 1.0);
    let (half_x, half_z) = (height * (top.x - bottom.x) + bottom.x, height * (top.y - bottom.y) + bottom.y);
    let (mut side, mut beside) =
        (Vector::new(one.negated_where(point.x.lt(0.0)), zero, zero), point.x.abs() - half_x);
    let (front, mut before) =
        (Vector::new(zero, zero, one.negated_where(point.z.lt(0.0))), point.z.abs() - half_z);
    if is_round {
        let level = point.with_y(zero);
        (side, beside, before) = (level.normalized(), level.length() - half_x, zero.all(f32::MIN));
    }
    let (lid, above) =
        (Vector::new(zero, one.negated_where(point.y.lt(0.0)), zero), point.y.abs() - half_length);
    let outside = side * beside.at_least(0.0) + lid * above.at_least(0.0) + front * before.at_least(0.0);
    let deepest = beside.at_least(before).at_least(above);
    let nearest = side.when(beside.equals(deepest), front.when(before.equals(deepest), lid));
    (outside.length().when(deepest.is_set(), deepest), outside.normalized().when(deepest.is_set(), nearest))
}
