//! Removes the sway and twist of each step from the path of the hips, with a Gaussian filter on their velocity.

use super::root_track::RootKey;
use glam::{DVec2, DVec3, Quat, Vec3};
use std::f64::consts::TAU;

const SAMPLE_RATE: f64 = 60.0;
const MAX_INTERVALS: f64 = 1e6;

/// Planar keys at the same times, and with the same first and last value, so that a loop still closes. The first
/// key is the identity at time 0, and `sigma` is the filter's standard deviation in seconds.
pub(crate) fn smoothed(keys: &[RootKey], is_loop: bool, sigma: f64) -> Vec<RootKey> {
    let [_, .., last] = keys else { return keys.into() };
    // Each key as X, Z and the angle about Y, which counts whole turns.
    let unwrap = |yaw: &mut f64, key: &RootKey| {
        let angle = 2.0 * libm::atan2(key.turn.y.into(), key.turn.w.into());
        *yaw = angle + ((*yaw - angle) / TAU).round() * TAU;
        Some(DVec3::new(key.shift.x.into(), key.shift.z.into(), *yaw))
    };
    let points: Vec<DVec3> = keys.iter().scan(0.0, unwrap).collect();
    let count = (last.time * SAMPLE_RATE).ceil().clamp(1.0, MAX_INTERVALS) as usize;
    let (interval, total) = (last.time / count as f64, points[points.len() - 1]);
    let sample = |at: usize| {
        let time = at as f64 * interval;
        let next = keys.partition_point(|key| key.time <= time).clamp(1, keys.len() - 1);
        points[next - 1]
            .lerp(points[next], (time - keys[next - 1].time) / (keys[next].time - keys[next - 1].time))
    };
    let steps: Vec<DVec3> = (0..count).map(|at| sample(at + 1) - sample(at)).collect();

    // Beyond its ends a loop goes on in the direction that it has turned to. Any other clip is mirrored.
    let step_at = |at: isize| {
        let (lap, within) = (at.div_euclid(count as isize), at.rem_euclid(count as isize) as usize);
        if !is_loop || lap == 0 {
            return steps[if lap % 2 == 0 { within } else { count - 1 - within }];
        }
        let (sine, cosine) = libm::sincos(-total.z * lap as f64);
        DVec2::new(cosine, sine).rotate(steps[within].truncate()).extend(steps[within].z)
    };
    let radius = (3.5 * sigma / interval).min(4.0 * SAMPLE_RATE) as isize;
    let weight = |offset: isize| {
        let deviations = offset as f64 * interval / sigma;
        libm::exp(-0.5 * deviations * deviations)
    };
    let weights: Vec<f64> = (-radius..=radius).map(weight).collect();
    let (sum, mut path) = (weights.iter().sum::<f64>(), vec![DVec3::ZERO]);
    for at in 0..count {
        let neighbours = (at as isize - radius..).zip(&weights);
        path.push(path[at] + neighbours.map(|(near, weight)| step_at(near) * *weight).sum::<DVec3>() / sum);
    }

    let key = |key: &RootKey| {
        let place = key.time / interval;
        let before = (place as usize).min(count - 1);
        let point = path[before].lerp(path[before + 1], place - before as f64)
            + (total - path[count]) * (key.time / last.time);
        let (sine, cosine) = libm::sincos(0.5 * point.z);
        let turn = Quat::from_xyzw(0.0, sine as f32, 0.0, cosine as f32);
        RootKey { time: key.time, shift: Vec3::new(point.x as f32, 0.0, point.y as f32), turn }
    };
    keys.iter().map(key).collect()
}
