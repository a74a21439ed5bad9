//! A goal's target keyed over its phase.

use crate::constraints::Target;
use crate::error::{Result, require, require_finite, require_fraction, require_non_negative};
use crate::math::{quat, rotation};
use glam::{Quat, Vec2, Vec3};
use std::sync::Arc;

/// Keys at phases that rise from 0 to 1. A list may be empty.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrajectoryKeys {
    /// Added to the target's position, in its frame.
    pub offsets: Vec<(f32, Vec3)>,
    /// Applied after the target's rotation, about the frame's axes.
    pub rotations: Vec<(f32, Quat)>,
    /// In place of a surface frame's `u` and `v`. On a round face, `u` goes the short way round.
    pub surface_points: Vec<(f32, Vec2)>,
    /// Offset keys that interpolation reproduces within this distance are dropped. In the frame's units.
    pub offset_tolerance: f32,
    /// The tolerance for rotation keys, in radians.
    pub angle_tolerance: f32,
    /// The tolerance for surface points, as a fraction of the face.
    pub surface_tolerance: f32,
}

impl Default for TrajectoryKeys {
    fn default() -> Self {
        let (offsets, rotations, surface_points) = Default::default();
        let (offset_tolerance, angle_tolerance, surface_tolerance) = (1e-3, 0.5f32.to_radians(), 1e-3);
        Self { offsets, rotations, surface_points, offset_tolerance, angle_tolerance, surface_tolerance }
    }
}

trait Keyed: Copy {
    fn mix(self, other: Self, share: f32) -> Self;
    fn gap(self, other: Self) -> f32;
}

impl Keyed for Vec3 {
    fn mix(self, other: Self, share: f32) -> Self {
        self.lerp(other, share)
    }

    fn gap(self, other: Self) -> f32 {
        self.distance(other)
    }
}

impl Keyed for Quat {
    fn mix(self, other: Self, share: f32) -> Self {
        quat::slerp(self, other, share)
    }

    fn gap(self, other: Self) -> f32 {
        rotation::difference(self, other).length()
    }
}

fn between<T: Keyed>(from: (f32, T), to: (f32, T), phase: f32) -> T {
    from.1.mix(to.1, (phase - from.0) / (to.0 - from.0))
}

/// The first and last keys hold beyond their phases.
fn sample<T: Keyed>(keys: &[(f32, T)], phase: f32) -> Option<T> {
    let (before, after) = keys.split_at(keys.partition_point(|key| key.0 <= phase));
    match (before.last(), after.first()) {
        (Some(&from), Some(&to)) => Some(between(from, to, phase)),
        (from, to) => from.or(to).map(|key| key.1),
    }
}

/// Splits each span at its worst key until all are within the tolerance.
fn reduced<T: Keyed>(keys: &[(f32, T)], tolerance: f32) -> Result<Box<[(f32, T)]>> {
    require_non_negative(tolerance.into(), "a trajectory's tolerance")?;
    require(keys.len() <= Trajectory::MAX_KEYS, "a trajectory", "of at most 10,000 keys in each channel")?;
    keys.iter().try_for_each(|key| require_fraction(key.0, "a key's phase"))?;
    require(keys.is_sorted_by(|a, b| a.0 < b.0), "a trajectory's phases", "in ascending order")?;
    let (mut kept, mut ends) =
        (Vec::from_iter(keys.first().copied()), Vec::from_iter(keys.len().checked_sub(1)));
    let mut start = 0;
    while let Some(&end) = ends.last().filter(|&&end| end > 0) {
        let errors =
            (start + 1..end).map(|at| (between(keys[start], keys[end], keys[at].0).gap(keys[at].1), at));
        match errors.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|worst| worst.0 > tolerance) {
            Some((_, worst)) => ends.push(worst),
            None => {
                kept.push(keys[end]);
                start = ends.pop().unwrap_or(end);
            }
        }
    }
    Ok(kept.into())
}

/// A motion that goals follow by name. Immutable.
#[derive(Debug)]
pub struct Trajectory {
    name: String,
    offsets: Box<[(f32, Vec3)]>,
    rotations: Box<[(f32, Quat)]>,
    /// One list for flat faces, and one with `u` unwrapped for round faces, because a shape tag may match
    /// either kind.
    surface_points: [Box<[(f32, Vec3)]>; 2],
}

impl Trajectory {
    const MAX_KEYS: usize = 10_000;

    /// Checks and reduces the keys.
    pub fn new(name: impl Into<String>, keys: &TrajectoryKeys) -> Result<Arc<Self>> {
        let flat: Vec<_> = keys.surface_points.iter().map(|&(phase, uv)| (phase, uv.extend(0.0))).collect();
        require_finite(keys.offsets.iter().chain(&flat).all(|key| key.1.is_finite()), "a trajectory's key")?;
        let checked = |&(phase, rotation)| Ok((phase, quat::checked(rotation, "a trajectory's rotation")?));
        let rotations = keys.rotations.iter().map(checked).collect::<Result<Vec<_>>>()?;
        let mut round = flat.clone();
        for at in 1..round.len() {
            round[at].1.x -= libm::roundf(round[at].1.x - round[at - 1].1.x);
        }
        Ok(Arc::new(Self {
            name: name.into(),
            offsets: reduced(&keys.offsets, keys.offset_tolerance)?,
            rotations: reduced(&rotations, keys.angle_tolerance)?,
            surface_points: [
                reduced(&flat, keys.surface_tolerance)?,
                reduced(&round, keys.surface_tolerance)?,
            ],
        }))
    }

    /// The name by which goals refer to it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of keys left after reduction: offsets, rotations, and surface points on a round face.
    pub fn key_counts(&self) -> [usize; 3] {
        [self.offsets.len(), self.rotations.len(), self.surface_points[1].len()]
    }

    /// Whether it ends where it begins.
    pub(crate) fn is_closed(&self) -> bool {
        fn meets<T: Keyed>(keys: &[(f32, T)]) -> bool {
            keys.first().zip(keys.last()).is_none_or(|(first, last)| first.1.gap(last.1) < 1e-4)
        }
        meets(&self.offsets) && meets(&self.rotations) && meets(&self.surface_points[0])
    }

    /// A target as it is at a phase.
    pub fn target_at(&self, phase: f32, target: Target) -> Target {
        Target {
            position: target.position + sample(&self.offsets, phase).unwrap_or_default(),
            rotation: sample(&self.rotations, phase)
                .map_or(target.rotation, |turn| quat::mul(turn, target.rotation)),
        }
    }

    /// `u` and `v` at a phase, if it has keys for them. On a round face, `u` may lie outside 0 to 1.
    pub fn surface_point_at(&self, phase: f32, is_round: bool) -> Option<Vec2> {
        sample(&self.surface_points[usize::from(is_round)], phase).map(Vec3::truncate)
    }
}
