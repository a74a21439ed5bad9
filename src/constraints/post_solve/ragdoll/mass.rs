//! The volume and inertia of a solid, summed over thin slices along its axis.

use crate::constraints::Solid;
use glam::{Vec2, Vec3};
use std::f32::consts::PI;

const SLICES: usize = 256;

pub(super) struct MassProperties {
    pub(super) volume: f32,
    /// The height of its centroid.
    pub(super) centre: f32,
    /// The mean squared distance from the centroid along each axis.
    pub(super) spread: Vec3,
}

impl MassProperties {
    pub(super) fn of(solid: &Solid) -> Self {
        let ([bottom, top], half) = solid.halves();
        let caps = if solid.has_round_ends() { [bottom.x, top.x] } else { [0.0; 2] };
        let (low, thickness) = (-half - caps[0], (2.0 * half + caps[0] + caps[1]) / SLICES as f32);
        // The area, and the mean of x squared, of a rectangle or a disc whose half sizes are 1.
        let (area, square) = if solid.is_round() { (PI, 0.25) } else { (4.0, 1.0 / 3.0) };
        let (mut volume, mut moment, mut spread) = (0.0, 0.0, Vec3::ZERO);
        for y in (0..SLICES).map(|slice| low + (slice as f32 + 0.5) * thickness) {
            let (beyond, radius) = (y.abs() - half, caps[usize::from(y > 0.0)]);
            let size = match beyond < 0.0 {
                true => bottom.lerp(top, 0.5 + 0.5 * y / half),
                false => Vec2::splat((radius * radius - beyond * beyond).max(0.0).sqrt()),
            };
            let slice = area * size.x * size.y * thickness;
            (volume, moment) = (volume + slice, moment + slice * y);
            spread += Vec3::new(size.x * size.x * square, y * y, size.y * size.y * square) * slice;
        }
        let centre = moment / volume;
        Self { volume, centre, spread: spread / volume - Vec3::Y * (centre * centre) }
    }
}
