//! Solves the linear system of one step, by the articulated-body algorithm.
//!
//! The goals below a joint resist its motion with a 6x6 stiffness. From the ends inwards, each degree of freedom takes
//! its part out of that stiffness. From the root outwards, each then learns how far it moves.

use crate::math::real::Real;
use crate::math::spatial::Vector;
use glam::{Vec4, Vec4Swizzles};
use std::ops::{Add, Mul};

/// A motion, as a rotation vector and the shift of the origin, or a load, as a torque about the origin and a force.
/// Each is one SIMD register, whose last lane is zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Spatial(Vec4, Vec4);

#[inline(always)]
fn wide(x: f32, y: f32, z: f32) -> Vec4 {
    Vec4::new(x, y, z, 0.0)
}

impl Spatial {
    #[inline(always)]
    pub(super) fn new(angular: Vector, linear: Vector) -> Self {
        Self(wide(angular.x, angular.y, angular.z), wide(linear.x, linear.y, linear.z))
    }

    #[inline(always)]
    pub(super) fn parts(self) -> (Vector, Vector) {
        (self.0.xyz().into(), self.1.xyz().into())
    }

    #[inline(always)]
    fn dot(self, other: Self) -> f32 {
        let products = self.0 * other.0 + self.1 * other.1;
        (products.x + products.y) + products.z
    }

    /// Each of the six components in all lanes.
    #[inline(always)]
    fn spread(self) -> [Vec4; 6] {
        [self.0.xxxx(), self.0.yyyy(), self.0.zzzz(), self.1.xxxx(), self.1.yyyy(), self.1.zzzz()]
    }
}

impl Add for Spatial {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl<T: Copy> Mul<T> for Spatial
where
    Vec4: Mul<T, Output = Vec4>,
{
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

/// The load with which a part of the body resists a motion. It is symmetric.
#[derive(Clone, Copy, Default)]
pub(super) struct Stiffness([Spatial; 6]);

impl Stiffness {
    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self) {
        for (own, row) in self.0.iter_mut().zip(other.0) {
            *own = *own + row;
        }
    }

    /// Adds a spring that holds a point.
    #[inline(always)]
    pub(super) fn hold_point(&mut self, point: Vector, stiffness: f32) {
        self.resist_turns(point.length_squared() * stiffness, point, stiffness);
        let Vector { x, y, z } = point * stiffness;
        for (axis, row) in [wide(0.0, -z, y), wide(z, 0.0, -x), wide(-y, x, 0.0)].into_iter().enumerate() {
            self.0[axis].1 += row;
            self.0[axis + 3] = self.0[axis + 3] + Spatial(-row, Vec4::AXES[axis] * stiffness);
        }
    }

    /// Adds a spring against every turn, and takes `relief` times the square of `free` off turns about that vector.
    #[inline(always)]
    pub(super) fn resist_turns(&mut self, stiffness: f32, free: Vector, relief: f32) {
        let (free, eased) = (wide(free.x, free.y, free.z), wide(free.x, free.y, free.z) * relief);
        for (axis, along) in [free.xxxx(), free.yyyy(), free.zzzz()].into_iter().enumerate() {
            self.0[axis].0 += Vec4::AXES[axis] * stiffness - eased * along;
        }
    }
}

/// One degree of freedom.
#[derive(Clone, Copy, Default)]
pub(super) struct Freedom {
    /// What a unit of it does to all below it.
    motion: Spatial,
    /// How far it gives way to a motion of what is above it.
    response: Spatial,
    compliance: f32,
    /// How far it moves while all above it stands still, and after [`Freedom::follow`] how far it really does.
    pub(super) change: f32,
}

impl Freedom {
    /// Puts it above a part of the body, and leaves in `below` the stiffness of both together.
    #[inline(always)]
    pub(super) fn join(&mut self, motion: Spatial, own_stiffness: f32, below: &mut Stiffness) {
        let (rows, at) = (&mut below.0, motion.spread());
        let load = (rows[0] * at[0] + rows[1] * at[1])
            + (rows[2] * at[2] + rows[3] * at[3])
            + (rows[4] * at[4] + rows[5] * at[5]);
        let compliance = 1.0 / (load.dot(motion).at_least(0.0) + own_stiffness);
        let response = load * -compliance;
        for (row, at) in rows.iter_mut().zip(load.spread()) {
            *row = *row + response * at;
        }
        (self.motion, self.response, self.compliance) = (motion, response, compliance);
    }

    /// Takes its own torque and the load from below, and leaves in `load` what it passes on.
    #[inline(always)]
    pub(super) fn bear(&mut self, own_torque: f32, load: &mut Spatial) {
        let torque = self.motion.dot(*load) + own_torque;
        self.change = torque * self.compliance;
        *load = *load + self.response * torque;
    }

    /// Takes the motion of what is above it, and leaves that of what is below.
    #[inline(always)]
    pub(super) fn follow(&mut self, motion: &mut Spatial) {
        self.change += self.response.dot(*motion);
        *motion = *motion + self.motion * self.change;
    }

    /// The torque on it from a load.
    #[inline(always)]
    pub(super) fn torque(&self, load: Spatial) -> f32 {
        self.motion.dot(load)
    }
}
