//! Horizontal vectors, and the slopes of planes.

use crate::math::fields::lane_struct;
use crate::math::real::Real;
use crate::math::spatial::Vector;
use std::ops::{Add, Mul, Sub};

lane_struct! {
    /// The X and Z of a vector in character space.
    pub(super) struct Planar<L> {
        pub(super) x: L,
        pub(super) z: L,
    }
}

impl<L: Real> Planar<L> {
    #[inline(always)]
    pub(super) fn of(vector: Vector<L>) -> Self {
        Self { x: vector.x, z: vector.z }
    }

    /// A plane's rise for each unit along X and Z. A wall has no height to stand at, so it counts as a steep slope.
    #[inline(always)]
    pub(super) fn slope_of(normal: Vector<L>) -> Self {
        let least = (normal.x.abs() + normal.z.abs()) * 0.1 + 1e-30;
        Self::of(normal) * (least.all(-1.0) / normal.y.at_least(least))
    }

    #[inline(always)]
    pub(super) fn at_height(self, y: L) -> Vector<L> {
        Vector::new(self.x, y, self.z)
    }

    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> L {
        self.x * other.x + self.z * other.z
    }

    #[inline(always)]
    pub(super) fn length_squared(self) -> L {
        self.dot(self)
    }

    #[inline(always)]
    pub(super) fn length(self) -> L {
        self.length_squared().root()
    }

    /// At unit length, or zero if it has none.
    #[inline(always)]
    pub(super) fn normalized(self) -> Self {
        self * self.length_squared().at_least(1e-20).root().reciprocal()
    }

    /// The tangent of half the turn about Y from this unit vector to another, for turns of up to 150 degrees.
    #[inline(always)]
    pub(super) fn twist_to(self, other: Self) -> L {
        (self.z * other.x - self.x * other.z) / (self.dot(other) + 1.0).at_least(0.134)
    }

    /// Undoes [`Planar::twist_to`].
    #[inline(always)]
    pub(super) fn twisted(self, twist: L) -> Self {
        let factor = twist.all(2.0) / (twist * twist + 1.0);
        let (sine, cosine) = (twist * factor, factor - 1.0);
        Self { x: self.x * cosine + self.z * sine, z: self.z * cosine - self.x * sine }
    }
}

impl<L: Real> Add for Planar<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, z: self.z + other.z }
    }
}

impl<L: Real> Sub for Planar<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, z: self.z - other.z }
    }
}

impl<L: Real> Mul<L> for Planar<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self { x: self.x * factor, z: self.z * factor }
    }
}
