//! The space in which frames are compared.
//!
//! Features are normalised, rotated onto their principal axes and rounded to 16 bits. The rotation keeps distances, and
//! makes the tree's boxes tight. With integers, every SIMD level and every order of summation gives the same cost.

use super::schema::{FeatureChannel, MAX_FEATURES};
use crate::math::real::Real;
use serde::{Deserialize, Serialize};
use std::ops::{Deref, DerefMut};

/// The largest squared distance. It leaves room in an `i32` for a bias.
const MAX_DISTANCE: f32 = 1.6e9;
const MAX_BIAS_STEPS: f32 = 4e8;

/// A frame or a query in that space. Coordinates beyond the space's width are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Point([[i16; MAX_FEATURES / 2]; 2]);

impl Deref for Point {
    type Target = [i16];

    #[inline]
    fn deref(&self) -> &[i16] {
        self.0.as_flattened()
    }
}

impl DerefMut for Point {
    #[inline]
    fn deref_mut(&mut self) -> &mut [i16] {
        self.0.as_flattened_mut()
    }
}

#[derive(Debug)]
pub(crate) struct FeatureSpace {
    pub(crate) means: Vec<f32>,
    /// For each feature, its part in each axis. No axis mixes joints with the trajectory.
    pub(crate) axes: Vec<f32>,
    /// The length of a unit of a point's coordinates.
    pub(crate) step: f32,
    scales: Vec<f32>,
    /// A bit for each feature of the trajectory, and for each axis made of those.
    trajectory_features: u64,
    trajectory_axes: u64,
    /// For each feature, what a unit of it adds to each coordinate.
    encoder: Vec<f32>,
    query_limit: f32,
}

impl FeatureSpace {
    pub(crate) fn new(channels: &[FeatureChannel], means: Vec<f32>, axes: Vec<f32>, step: f32) -> Self {
        let of_features = || channels.iter().flat_map(|it| std::iter::repeat_n(it, it.feature.size()));
        let (count, width) = (means.len(), means.len().next_multiple_of(2));
        let (mut encoder, mut trajectory_features, mut trajectory_axes) = (vec![0.0; count * width], 0, 0);
        for (feature, channel) in of_features().enumerate() {
            let is_trajectory = channel.feature.joint().is_none();
            trajectory_features |= u64::from(is_trajectory) << feature;
            for (axis, &part) in axes[feature * count..][..count].iter().enumerate() {
                encoder[feature * width + axis] = part * channel.scale() / step;
                trajectory_axes |= u64::from(is_trajectory && part != 0.0) << axis;
            }
        }
        let scales = of_features().map(FeatureChannel::scale).collect();
        let query_limit = 2.0 * f32::from(Self::frame_limit(count));
        Self { means, axes, step, scales, trajectory_features, trajectory_axes, encoder, query_limit }
    }

    /// The largest size of a frame's coordinates, with so many features. A query's are clamped to twice that.
    pub(crate) fn frame_limit(count: usize) -> i16 {
        ((MAX_DISTANCE / count.next_multiple_of(2) as f32).sqrt() / 3.0) as i16
    }

    /// The coordinates that a point has: an even number.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.means.len().next_multiple_of(2)
    }

    pub(crate) fn is_valid_query(&self, point: &Point) -> bool {
        let (used, spare) = point.split_at(self.means.len());
        used.iter().all(|&it| f32::from(it).abs() <= self.query_limit) && spare.iter().all(|&it| it == 0)
    }

    pub(crate) fn encode(&self, features: &[f32]) -> Point {
        let mut point = Point::default();
        self.encode_parts(features, [u64::MAX; 2], &mut point);
        point
    }

    /// Gives a point the trajectory in `features`, and leaves it its joints.
    pub(crate) fn encode_trajectory(&self, features: &[f32], point: &mut Point) {
        self.encode_parts(features, [self.trajectory_features, self.trajectory_axes], point);
    }

    fn encode_parts(&self, features: &[f32], [used, axes]: [u64; 2], point: &mut Point) {
        let (mut sums, width, limit) = ([0.0; MAX_FEATURES], self.width(), self.query_limit);
        let rows = self.encoder.chunks_exact(width).zip(features.iter().zip(&self.means));
        for (_, (row, (value, mean))) in rows.enumerate().filter(|(feature, _)| used >> feature & 1 == 1) {
            let offset = value - mean;
            sums.iter_mut().zip(row).for_each(|(sum, part)| *sum += part * offset);
        }
        for sum in &mut sums[..width] {
            *sum = sum.clamped(-limit, limit).rounded();
        }
        for axis in (0..self.means.len()).filter(|axis| axes >> axis & 1 == 1) {
            point[axis] = sums[axis] as i16;
        }
    }

    /// Multiplies a query's offset from a point.
    pub(crate) fn move_away(&self, query: &mut Point, from: &Point, factor: f32) {
        for (at, &from) in query.iter_mut().zip(from.iter()) {
            *at = (f32::from(from) + f32::from(*at - from) * factor)
                .clamped(-self.query_limit, self.query_limit) as i16;
        }
    }

    /// One feature of a point after normalisation and weighting.
    pub(crate) fn normalized(&self, point: &Point, feature: usize) -> f32 {
        let row = &self.axes[feature * self.means.len()..][..self.means.len()];
        row.iter().zip(point.iter()).map(|(part, &at)| part * f32::from(at)).sum::<f32>() * self.step
    }

    pub(crate) fn decode(&self, point: &Point) -> [f32; MAX_FEATURES] {
        let decode = |at: usize| Some(self.means.get(at)? + self.normalized(point, at) / self.scales[at]);
        std::array::from_fn(|feature| decode(feature).unwrap_or(0.0))
    }

    /// A cost in the units of the squared distance between points.
    #[inline]
    pub(crate) fn to_steps(&self, cost: f32) -> i32 {
        (cost / (self.step * self.step)).clamped(-MAX_BIAS_STEPS, MAX_BIAS_STEPS) as i32
    }

    #[inline]
    pub(crate) fn to_cost(&self, steps: i32) -> f32 {
        steps as f32 * (self.step * self.step)
    }
}
