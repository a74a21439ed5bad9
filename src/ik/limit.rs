//! The range of one joint.

use crate::error::{Result, require, require_finite, require_non_negative};
use crate::math::{quat, rotation};
use glam::{Quat, Vec2, Vec3};
use std::f32::consts::PI;

/// The kind of joint limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LimitShape {
    /// It turns about the frame's X axis only, within the twist range.
    #[default]
    Hinge,
    /// It twists about the frame's X axis, and that axis swings within a cone or ellipse.
    SwingTwist,
}

/// How a swing outside its ellipse is projected back onto it. Both give the same result for a cone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EllipseProjection {
    /// Towards the centre, which keeps the swing's direction.
    #[default]
    Radial,
    /// To the nearest point, found in a bounded number of steps.
    Nearest,
}

/// The rotations that one joint may take, relative to its rest. Angles are in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointLimit {
    /// The joint's index.
    pub joint: usize,
    /// Hinge, or swing with twist.
    pub shape: LimitShape,
    /// The limit's axes in the joint's own space at rest.
    pub frame: Quat,
    /// The minimum angle about X, from -π.
    pub twist_min: f32,
    /// The maximum angle about X, up to π.
    pub twist_max: f32,
    /// The ellipse's half angles about Y and about Z, from 0 to π. Equal ones make a cone.
    pub swing: Vec2,
    /// The ellipse's centre, as angles about Y and Z.
    pub swing_centre: Vec2,
    /// How a swing is brought back to the ellipse.
    pub projection: EllipseProjection,
    /// The fastest that the joint may turn, in radians a second; zero for no limit.
    pub max_speed: f32,
}

impl JointLimit {
    /// A hinge about an axis in the joint's own space.
    pub fn hinge(joint: usize, axis: Vec3, min: f32, max: f32) -> Self {
        Self { shape: LimitShape::Hinge, ..Self::cone(joint, axis, 0.0, min, max) }
    }

    /// A cone round a twist axis in the joint's own space.
    pub fn cone(joint: usize, axis: Vec3, half_angle: f32, twist_min: f32, twist_max: f32) -> Self {
        // An axis of no length gives a frame that `Limits::new` refuses.
        let frame = axis.try_normalize().map_or(Quat::NAN, |axis| rotation::arc(Vec3::X, axis, Vec3::Z));
        Self {
            joint,
            shape: LimitShape::SwingTwist,
            frame,
            twist_min,
            twist_max,
            swing: Vec2::splat(half_angle),
            swing_centre: Vec2::ZERO,
            projection: EllipseProjection::Radial,
            max_speed: 0.0,
        }
    }

    /// The limit nearest to ranges of rotation about the joint's own X, Y and Z, as modelling tools give.
    ///
    /// With only one axis free it is that hinge. Otherwise `twist_axis` (0, 1 or 2) twists, and the swing
    /// is the ellipse inscribed in the other two ranges.
    pub fn from_euler_ranges(joint: usize, min: Vec3, max: Vec3, twist_axis: usize) -> Result<Self> {
        require_finite(min.is_finite() && max.is_finite(), "an Euler range")?;
        require(min.cmple(max).all(), "an Euler range", "from the lesser angle to the greater")?;
        require(twist_axis < 3, "the twist axis", "0, 1 or 2")?;
        let (min, max) =
            (min.clamp(Vec3::splat(-PI), Vec3::splat(PI)), max.clamp(Vec3::splat(-PI), Vec3::splat(PI)));
        let mut free = (0..3).filter(|&axis| min[axis] != 0.0 || max[axis] != 0.0);
        let (shape, x) = match (free.next(), free.next()) {
            (only, None) => (LimitShape::Hinge, only.unwrap_or(twist_axis)),
            _ => (LimitShape::SwingTwist, twist_axis),
        };
        let across = |angles: Vec3| Vec2::new(angles[(x + 1) % 3], angles[(x + 2) % 3]);
        let third_turn = Quat::from_xyzw(0.5, 0.5, 0.5, 0.5);
        Ok(Self {
            shape,
            frame: [Quat::IDENTITY, third_turn, third_turn.conjugate()][x],
            swing: across(max - min) * 0.5,
            swing_centre: across(max + min) * 0.5,
            ..Self::cone(joint, Vec3::X, 0.0, min[x], max[x])
        })
    }

    pub(crate) fn checked(&self) -> Result<Self> {
        let Self { twist_min, twist_max, swing, swing_centre, .. } = *self;
        let is_finite =
            twist_min.is_finite() && twist_max.is_finite() && swing.is_finite() && swing_centre.is_finite();
        require_finite(is_finite, "a limit's angles")?;
        // Half a turn, with a margin for the caller's rounding.
        let most = PI + 1e-4;
        let is_ordered = -most <= twist_min && twist_min <= twist_max && twist_max <= most;
        require(
            is_ordered,
            "a limit's twist range",
            "from the lesser angle to the greater, within ±π radians",
        )?;
        let is_in_range = swing.min_element() >= 0.0 && swing.max(swing_centre.abs()).max_element() <= most;
        require(is_in_range, "a limit's swing", "from 0 to π radians")?;
        require_non_negative(self.max_speed.into(), "a limit's speed")?;
        let limit = Self { frame: quat::checked(self.frame, "a limit's frame or axis")?, ..*self };
        Ok(match self.shape {
            LimitShape::Hinge => Self { swing: Vec2::ZERO, swing_centre: Vec2::ZERO, ..limit },
            LimitShape::SwingTwist => limit,
        })
    }
}
