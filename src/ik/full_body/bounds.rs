//! A joint's limit during a solve.

use crate::ik::Range;
use crate::math::real::Real;
use crate::math::spatial::Vector;
use glam::Vec2;

/// The angles that a node may take. They include the animated ones.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) twist: [f32; 2],
    pub(super) centre: Vec2,
    pub(super) radii: Vec2,
}

impl Bounds {
    /// An ellipse is no thinner than this, so that it has a normal.
    const THINNEST: f32 = 1e-3;

    pub(super) fn new(range: &Range, animated: Vector) -> Self {
        let limit = &range.limit;
        let twist = [limit.twist_min.min(animated.x), limit.twist_max.max(animated.x)];
        let (swing, centre) = (Vec2::new(animated.y, animated.z), limit.swing_centre);
        if limit.swing == Vec2::ZERO {
            return Self { twist, centre: swing, radii: Vec2::ZERO };
        }
        let radii = limit.swing.max(Vec2::splat(Self::THINNEST));
        let nearest = (swing - centre) / ((swing - centre) / radii).length().max(1.0);
        Self { twist, centre: swing - nearest, radii }
    }

    #[inline(always)]
    pub(super) fn swings(&self) -> bool {
        self.radii.x > 0.0
    }

    #[inline(always)]
    pub(super) fn clamp(&self, angles: Vector) -> Vector {
        let mut swing = self.centre;
        if self.swings() {
            let offset = Vec2::new(angles.y, angles.z) - self.centre;
            let squared = (offset / self.radii).length_squared();
            swing =
                if squared > 1.0 { swing + offset / squared.sqrt() } else { Vec2::new(angles.y, angles.z) };
        }
        Vector::new(angles.x.clamped(self.twist[0], self.twist[1]), swing.x, swing.y)
    }
}
