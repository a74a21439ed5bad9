//! Normalises features, and finds their principal axes.

use crate::asset::database::{Feature, FeatureChannel, FeatureSpace};
use crate::sort;

/// The least deviation of a position, a velocity, a trajectory and a facing, at a person's size. Without it, the noise
/// of a channel that hardly varies would count as much as real motion.
const LEAST_POSITION: f32 = 0.05;
const LEAST_VELOCITY: f32 = 0.2;
const LEAST_TRAJECTORY: f32 = 0.1;
const LEAST_FACING: f32 = 0.2;
/// The coordinates reach at least so far, which leaves room for queries unlike any frame.
const LEAST_REACH: f32 = 16.0;
/// The most frames from which the axes are found.
const SAMPLES: usize = 16384;
const SWEEPS: usize = 12;

/// Sets each channel's deviation. Returns the space, and each frame's coordinates in it.
pub(super) fn fit(channels: &mut [FeatureChannel], features: &[f32], size: f32) -> (FeatureSpace, Vec<i16>) {
    let count: usize = channels.iter().map(|it| it.feature.size()).sum();
    let frames = features.chunks(count);
    let mean = |of: &dyn Fn(usize, f32) -> f32| {
        let mut sums = vec![0.0; count];
        for frame in frames.clone() {
            sums.iter_mut()
                .zip(frame)
                .enumerate()
                .for_each(|(at, (sum, &value))| *sum += f64::from(of(at, value)));
        }
        sums.into_iter().map(|sum| (sum / frames.len() as f64) as f32).collect::<Vec<_>>()
    };
    let means = mean(&|_, value| value);
    let mut variances = mean(&|at, value| (value - means[at]) * (value - means[at])).into_iter();
    for channel in channels.iter_mut() {
        let least = match channel.feature {
            Feature::Position(_) => LEAST_POSITION * size,
            Feature::Velocity(_) => LEAST_VELOCITY * size,
            Feature::Trajectory(_) => LEAST_TRAJECTORY * size,
            Feature::Facing(_) => LEAST_FACING,
        };
        let floats = channel.feature.size();
        channel.deviation = (variances.by_ref().take(floats).sum::<f32>() / floats as f32).sqrt().max(least);
    }

    let owners: Vec<_> = channels.iter().flat_map(|it| std::iter::repeat_n(it, it.feature.size())).collect();
    let scales: Vec<f32> = owners.iter().map(|channel| channel.scale()).collect();
    let normalized =
        |frame: &[f32]| Vec::from_iter((0..count).map(|at| (frame[at] - means[at]) * scales[at]));
    let mut covariances = vec![vec![0.0; count]; count];
    for frame in frames.clone().step_by(frames.len().div_ceil(SAMPLES)).map(normalized) {
        for (row, first) in covariances.iter_mut().zip(&frame) {
            row.iter_mut().zip(&frame).for_each(|(sum, second)| *sum += f64::from(first * second));
        }
    }
    // A query takes its joints from a frame and its trajectory from the host, so no axis may mix the two.
    for (row, owner) in covariances.iter_mut().zip(&owners) {
        let is_unlike =
            |other: &FeatureChannel| other.feature.joint().is_some() != owner.feature.joint().is_some();
        row.iter_mut().zip(&owners).filter(|(_, other)| is_unlike(other)).for_each(|(sum, _)| *sum = 0.0);
    }
    let axes = principal_axes(covariances);

    let coordinates = |frame: &[f32]| {
        let mut sums = vec![0.0f32; count];
        for (row, value) in axes.chunks(count).zip(normalized(frame)) {
            sums.iter_mut().zip(row).for_each(|(sum, part)| *sum += part * value);
        }
        sums
    };
    let reach = frames.clone().flat_map(coordinates).map(f32::abs).fold(LEAST_REACH, f32::max);
    let limit = FeatureSpace::frame_limit(count);
    let space = FeatureSpace::new(channels, means, axes, reach / f32::from(limit));
    let mut points = Vec::with_capacity(frames.len() * space.width());
    for frame in frames {
        points.extend(space.encode(frame)[..space.width()].iter().map(|&it| it.clamp(-limit, limit)));
    }
    (space, points)
}

/// The eigenvectors of a symmetric matrix as columns, from the largest eigenvalue down, by Jacobi rotations. These need
/// only square roots, so every machine gives the same bits. They also keep the zeros between two blocks exact.
fn principal_axes(mut matrix: Vec<Vec<f64>>) -> Vec<f32> {
    let count = matrix.len();
    let unit = |row| (0..count).map(|column| f64::from(u8::from(row == column))).collect();
    let mut vectors: Vec<Vec<f64>> = (0..count).map(unit).collect();
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| (first, second)));
    for (p, q) in (0..SWEEPS).flat_map(|_| pairs.clone()) {
        if matrix[p][q].abs() <= 1e-12 * (matrix[p][p] + matrix[q][q]).abs() {
            continue;
        }
        let cotangent = (matrix[q][q] - matrix[p][p]) / (2.0 * matrix[p][q]);
        let tangent = 1f64.copysign(cotangent) / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
        let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
        let rotate = |a: f64, b: f64| (cosine * (a - tangent * b), cosine * (tangent * a + b));
        matrix.iter_mut().chain(&mut vectors).for_each(|row| (row[p], row[q]) = rotate(row[p], row[q]));
        let (above, below) = matrix.split_at_mut(q);
        above[p].iter_mut().zip(&mut below[0]).for_each(|(a, b)| (*a, *b) = rotate(*a, *b));
    }
    let mut order: Vec<usize> = (0..count).collect();
    sort::by(&mut order, |&a, &b| matrix[b][b].total_cmp(&matrix[a][a]));
    vectors.iter().flat_map(|row| order.iter().map(|&axis| row[axis] as f32)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_axes_of_a_matrix_are_those_found_by_hand() {
        // The eigenvalues are 5 for (0, 0, 1), 3 for (1, 1, 0) and 1 for (1, -1, 0).
        let axes = super::principal_axes(vec![vec![2.0, 1.0, 0.0], vec![1.0, 2.0, 0.0], vec![0.0, 0.0, 5.0]]);
        let root = std::f32::consts::FRAC_1_SQRT_2;
        let expected = [0.0, root, root, 0.0, root, -root, 1.0, 0.0, 0.0];
        assert!(
            axes.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6),
            "{axes:?}"
        );
    }
}
