//! Estimates from a few poses how sensitive the error metric is to each channel.
//!
//! The estimates only guide the search: the result is always checked by measurement.

use crate::asset::error_metric::{ErrorMetric, Model};
use crate::asset::motion::Motion;
use crate::math::{Channel, LANES, affine, quat};
use glam::{Affine3A, Quat, Vec3, Vec4};

/// The weight of each further generation of descendants in a joint's aim point.
const DESCENDANT_WEIGHT: f32 = 0.3;

pub(super) struct Sensitivity {
    /// For each joint and [`Channel`], the largest error, in tolerances, that a change of 1 causes at any shell.
    per_channel: Vec<[f32; 3]>,
    /// For each joint, the local point that error compensation keeps in place by rotating it; zero if none.
    pub(super) aims: Vec<Vec3>,
    /// For each joint, the furthest that it or an ancestor gets from the origin, and when.
    pub(super) distances: Vec<(f32, f64)>,
    /// Each joint in the first pose.
    pub(super) positions: Vec<Vec3>,
}

impl Sensitivity {
    pub(super) fn new(metric: &ErrorMetric, source: &Motion, duration: f64) -> Self {
        let times = std::array::from_fn(|lane| duration * (lane as f64 / (LANES - 1) as f64));
        let models: Vec<_> =
            metric.models(source, &metric.base_poses(&times), &times).iter().map(unpack_lanes).collect();
        let (skeleton, root, joints) = (metric.skeleton, unpack_lanes(&metric.root), models.len());
        let above = |joint| skeleton.parent(joint).map_or(&root, |parent| &models[parent]);
        let largest_scale =
            |model: &[Affine3A; LANES]| model.iter().map(affine::largest_scale).fold(0.0, f32::max);
        let furthest = |a: &[Affine3A; LANES], b: &[Affine3A; LANES]| {
            a.iter()
                .zip(b)
                .map(|(a, b)| Vec3::from(a.translation - b.translation).length())
                .fold(0.0, f32::max)
        };

        // For each joint, the radius of its subtree and the smallest tolerance in it.
        let mut subtrees = vec![(0f32, f32::MAX); joints];
        for shell in &metric.shells {
            let (reach, tolerance) = &mut subtrees[shell.joint];
            *reach = reach.max((shell.centre.length() + shell.radius) * largest_scale(&models[shell.joint]));
            *tolerance = tolerance.min(shell.tolerance);
        }
        for (joint, parent) in (0..joints).rev().filter_map(|joint| Some((joint, skeleton.parent(joint)?))) {
            let ((reach, tolerance), above) = (subtrees[joint], subtrees[parent]);
            subtrees[parent] =
                (above.0.max(reach + furthest(&models[joint], &models[parent])), above.1.min(tolerance));
        }
        let sensitivity = |(joint, &(reach, tolerance)): (usize, &(f32, f32))| {
            let (outer, inner) = (largest_scale(above(joint)), largest_scale(&models[joint]));
            let scale = if inner > 0.0 { reach * outer / inner } else { f32::MAX };
            // A quaternion changes by half the angle that its joint rotates.
            [outer, 2.0 * reach, scale].map(|reach| reach / tolerance)
        };
        let mut distances: Vec<(f32, f64)> = Vec::with_capacity(joints);
        for (joint, model) in models.iter().enumerate() {
            let own = model.iter().map(|model| Vec3::from(model.translation).length()).zip(times);
            let above = skeleton.parent(joint).map_or((0.0, 0.0), |parent| distances[parent]);
            distances.push(own.fold(above, |most, at| if at.0 > most.0 { at } else { most }));
        }
        let first_pose: Vec<_> = models.iter().map(|model| model[0]).collect();
        let per_channel = subtrees.iter().enumerate().map(sensitivity).collect();
        let positions = first_pose.iter().map(|model| model.translation.into()).collect();
        Self { per_channel, positions, aims: aims(metric, &first_pose), distances }
    }

    pub(super) fn of(&self, joint: usize, channel: Channel) -> f32 {
        self.per_channel[joint][channel as usize]
    }

    /// The approximate error, in tolerances, of using one value of a channel for another.
    pub(super) fn estimate_error(&self, joint: usize, channel: Channel, a: [f32; 4], b: [f32; 4]) -> f32 {
        let (a, b) = (Quat::from_array(a), Quat::from_array(b));
        let change = a - if channel == Channel::Rotation { quat::nearest_to(b, a) } else { b };
        if Vec4::from(change) == Vec4::ZERO {
            0.0
        } else {
            quat::dot(change, change).sqrt() * self.of(joint, channel)
        }
    }
}

fn unpack_lanes(model: &Model) -> [Affine3A; LANES] {
    std::array::from_fn(|lane| {
        Affine3A::from_cols_array_2d(&[0, 1, 2, 3].map(|at| model.0.map(|row| row[at][lane])))
    })
}

/// The aim points that least displace each joint's own shells and those of its descendants.
fn aims(metric: &ErrorMetric, pose: &[Affine3A]) -> Vec<Vec3> {
    // The weight of the shells, and the weighted sums of their offsets from the joint and of those squared.
    let mut sums = vec![(0f32, Vec3::ZERO, 0f32); pose.len()];
    for shell in &metric.shells {
        let offset = Vec3::from(affine::vector(&pose[shell.joint], shell.centre.into()));
        let radius = shell.radius * affine::largest_scale(&pose[shell.joint]);
        let (weight, sum, squares) = sums[shell.joint];
        sums[shell.joint] = (weight + 1.0, sum + offset, squares + offset.length_squared() + radius * radius);
    }
    for (joint, parent) in
        (0..pose.len()).rev().filter_map(|joint| Some((joint, metric.skeleton.parent(joint)?)))
    {
        let bone = Vec3::from(pose[joint].translation - pose[parent].translation);
        let (weight, sum, squares) = sums[joint];
        sums[parent].0 += DESCENDANT_WEIGHT * weight;
        sums[parent].1 += DESCENDANT_WEIGHT * (sum + bone * weight);
        sums[parent].2 +=
            DESCENDANT_WEIGHT * (squares + 2.0 * sum.dot(bone) + bone.length_squared() * weight);
    }
    let aim = |(&(_, sum, squares), model): (&(f32, Vec3, f32), &Affine3A)| {
        // Least squares turn by (sum x error) / squares, which takes all the error out at this distance.
        let aim = sum * (squares / sum.length_squared());
        Some(Vec3::from(affine::vector(&affine::invert(model)?, aim.into()))).filter(|aim| aim.is_finite())
    };
    sums.iter().zip(pose).map(|joint| aim(joint).unwrap_or_default()).collect()
}
