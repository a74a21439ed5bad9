//! Positions and headings on level ground. A vector holds X and Z, and an angle turns about +Y from +Z.

use super::RootTransform;
use super::real::Real;
use glam::{DQuat, Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;

#[inline]
pub(crate) fn turned(vector: Vec2, angle: f32) -> Vec2 {
    turned_to(vector, direction(angle))
}

/// The vector after the turn that takes +Z to a unit direction.
#[inline]
pub(crate) fn turned_to(vector: Vec2, Vec2 { x: sine, y: cosine }: Vec2) -> Vec2 {
    Vec2::new(vector.x * cosine + vector.y * sine, vector.y * cosine - vector.x * sine)
}

#[inline]
pub(crate) fn direction(heading: f32) -> Vec2 {
    heading.sine_cosine().into()
}

/// Zero for a vector of no length.
#[inline]
pub(crate) fn heading(vector: Vec2) -> f32 {
    vector.x.arctangent(vector.y)
}

/// The same angle, within half a turn of zero.
#[inline]
pub(crate) fn wrapped(angle: f32) -> f32 {
    angle - TAU * (angle * (1.0 / TAU)).rounded()
}

/// A position and a heading, or a change of both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct GroundPose {
    pub(crate) position: Vec2,
    pub(crate) heading: f32,
}

impl GroundPose {
    #[inline]
    pub(crate) fn of(transform: &RootTransform) -> Self {
        let DQuat { y, w, .. } = transform.rotation;
        let heading = heading(Vec2::new((2.0 * y * w) as f32, (w * w - y * y) as f32));
        Self { position: transform.translation.xz().as_vec2(), heading }
    }

    #[inline]
    pub(crate) fn transform(self) -> RootTransform {
        let (sine, cosine) = (0.5 * self.heading).sine_cosine();
        let rotation = DQuat::from_xyzw(0.0, sine.into(), 0.0, cosine.into());
        RootTransform {
            translation: self.position.extend(0.0).xzy().as_dvec3(),
            rotation: rotation * (1.5 - 0.5 * rotation.length_squared()),
        }
    }

    /// Applies a step that is given in this pose's axes.
    #[inline]
    pub(crate) fn then(self, step: Self) -> Self {
        Self {
            position: self.position + turned(step.position, self.heading),
            heading: self.heading + step.heading,
        }
    }

    /// The step from this pose to another.
    #[inline]
    pub(crate) fn to(self, other: Self) -> Self {
        Self {
            position: turned(other.position - self.position, -self.heading),
            heading: wrapped(other.heading - self.heading),
        }
    }

    /// It turns the short way round.
    #[inline]
    pub(crate) fn lerp(self, to: Self, share: f32) -> Self {
        Self {
            position: self.position + (to.position - self.position) * share,
            heading: self.heading + wrapped(to.heading - self.heading) * share,
        }
    }

    pub(crate) fn is_finite(self) -> bool {
        self.position.is_finite() && self.heading.is_finite()
    }
}
