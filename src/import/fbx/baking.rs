//! Tells curves that an exporter baked on frames from those that an animator keyed.
//!
//! Baked keys are samples of the motion. What their Euler angles and tangents do between two frames is an
//! artefact, such as a wrap from 179 to -179 degrees, so they become linear keys.

use super::curves::is_animated;
use std::ops::RangeInclusive;
use ufbx::{AnimCurve, Interpolation, Keyframe};

/// How far a key may lie from its frame, in frames.
const FRAME_TOLERANCE: f64 = 0.02;
/// Keys that are further apart than the file's own frames count as baked only from this rate on.
const MIN_RATE: f64 = 23.9;
/// Keys this many frames apart are still dense: 3ds Max bakes on every second frame.
const MAX_DENSE_FRAMES: f64 = 2.5;
/// Fewer neighbouring keys than this make a cut or a snap, not a baked curve.
const MIN_BAKED_SEGMENTS: usize = 4;

/// The frames on which a take was baked. They come from the keys, since files misstate their rate.
pub(super) struct FrameGrid {
    /// The time of any one frame.
    origin: f64,
    period: f64,
    /// Most keys of the take are dense, so the gaps in its curves come from key reduction.
    is_mostly_baked: bool,
}

fn segments(curve: &AnimCurve) -> impl Iterator<Item = &[Keyframe; 2]> + Clone {
    curve.keyframes.array_windows()
}

fn length([from, to]: &[Keyframe; 2]) -> f64 {
    to.time - from.time
}

fn is_near(length: f64, wanted: f64) -> bool {
    (length / wanted - 1.0).abs() <= FRAME_TOLERANCE
}

/// The length that most others are near.
fn most_common(lengths: &mut [f64]) -> Option<f64> {
    lengths.sort_unstable_by(f64::total_cmp);
    let (mut rest, mut best) = (&*lengths, &lengths[..0]);
    while let Some(&first) = rest.first() {
        let (near, after) = rest.split_at(rest.partition_point(|&length| is_near(length, first)).max(1));
        (rest, best) = (after, if near.len() > best.len() { near } else { best });
    }
    best.get(best.len() / 2).copied()
}

impl FrameGrid {
    pub(super) fn detect<'a>(
        curves: impl Iterator<Item = &'a AnimCurve> + Clone,
        file_rate: f64,
    ) -> Option<Self> {
        let all = || curves.clone().flat_map(segments).filter(|segment| length(segment) > 0.0);
        let mut lengths: Vec<f64> = all().map(length).collect();
        let spacing = most_common(&mut lengths)?;
        let (file_frame, is_slow) = (1.0 / file_rate, spacing > 1.0 / MIN_RATE);
        let is_on_twos = is_near(spacing, 2.0 * file_frame)
            && (is_slow || lengths.iter().any(|&length| is_near(length, file_frame)));
        if is_slow && !is_on_twos && !is_near(spacing, file_frame) {
            return None;
        }
        // The mean of many is exact even if the keys' times were rounded.
        let all_usual = || all().filter(|segment| is_near(length(segment), spacing));
        let mean = all_usual().map(length).sum::<f64>() / all_usual().count() as f64;
        let period = if is_on_twos { mean / 2.0 } else { mean };
        // The most regular curve surely has its keys on frames.
        let usual =
            |curve: &'a AnimCurve| segments(curve).filter(|segment| is_near(length(segment), spacing));
        let regular = curves.clone().max_by_key(|curve| usual(curve).count());
        let origin = regular.and_then(|curve| Some(usual(curve).next()?[0].time));
        let dense = lengths.iter().filter(|&&length| length < MAX_DENSE_FRAMES * period).count();
        let is_mostly_baked = dense >= MIN_BAKED_SEGMENTS && 2 * dense >= lengths.len();
        Some(Self { origin: origin?, period, is_mostly_baked })
    }

    fn frame_of(&self, time: f64) -> f64 {
        (time - self.origin) / self.period
    }

    fn is_on_frames(&self, curve: &AnimCurve) -> bool {
        let mut frames = curve.keyframes.iter().map(|key| self.frame_of(key.time));
        frames.all(|frame| (frame - frame.round()).abs() <= FRAME_TOLERANCE)
    }

    /// Whether some of the curves change, and all that do are baked.
    pub(super) fn are_baked(&self, curves: &[&AnimCurve]) -> bool {
        let mut animated = curves.iter().filter(|curve| is_animated(curve)).peekable();
        animated.peek().is_some() && animated.all(|curve| self.is_baked(curve))
    }

    fn is_baked(&self, curve: &AnimCurve) -> bool {
        // Key reduction leaves little of a curve that hardly changes.
        let negligible = 1e-3 * curve.max_value.abs().max(1.0);
        if self.is_mostly_baked && curve.max_value - curve.min_value <= negligible {
            return true;
        }
        // 3ds Max adds keys between frames near gimbal lock. Evenly spaced ones are a bake at another rate.
        let has_subframe_keys = !self.is_on_frames(curve);
        let is_even = || {
            let mut lengths: Vec<f64> = segments(curve).map(length).collect();
            let usual = most_common(&mut lengths)
                .filter(|&usual| !is_near(usual, self.period) && !is_near(usual, 2.0 * self.period));
            usual.is_some_and(|usual| {
                4 * lengths.iter().filter(|&&it| is_near(it, usual)).count() >= 3 * lengths.len()
            })
        };
        if has_subframe_keys && (!self.is_mostly_baked || is_even()) {
            return false;
        }
        let changing = segments(curve).filter(|[from, to]| (to.value - from.value).abs() > negligible);
        let frames = |segment: &[Keyframe; 2]| length(segment) / self.period;
        let is_smooth = |[from, _]: &[Keyframe; 2]| {
            matches!(from.interpolation, Interpolation::Linear | Interpolation::Cubic)
        };
        if changing.clone().any(|segment| frames(segment) > 1.5 && !is_smooth(segment)) {
            return false;
        }
        let dense = segments(curve).map(frames).filter(|&frames| frames < MAX_DENSE_FRAMES);
        let sparse = changing.filter(|segment| frames(segment) >= MAX_DENSE_FRAMES);
        if self.is_mostly_baked {
            let is_linear = |[from, _]: &[Keyframe; 2]| from.interpolation == Interpolation::Linear;
            return dense.count() >= MIN_BAKED_SEGMENTS
                || !has_subframe_keys && sparse.clone().all(is_linear) && segments(curve).all(is_smooth);
        }
        dense.clone().count() >= MIN_BAKED_SEGMENTS && dense.sum::<f64>() >= sparse.map(frames).sum()
    }

    /// Whether a node's Euler curves really turn it by more than half a turn from one frame to the next.
    pub(super) fn spins(&self, curves: &[&AnimCurve]) -> bool {
        let degrees_per_frame = |segment: &[Keyframe; 2]| {
            (segment[1].value - segment[0].value) / (length(segment) / self.period).max(FRAME_TOLERANCE)
        };
        // Near gimbal lock two angles jump together, while the node hardly turns.
        let jumps_at = |curve: &AnimCurve, time: f64| {
            let next = curve.keyframes.partition_point(|key| key.time <= time);
            let segment = curve.keyframes.get(next.saturating_sub(1)..).and_then(<[_]>::first_chunk);
            segment.is_some_and(|segment| degrees_per_frame(segment).abs() > 45.0)
        };
        curves.iter().any(|curve| {
            let speeds: Vec<f64> = segments(curve).map(degrees_per_frame).collect();
            (0..speeds.len()).filter(|&at| speeds[at].abs() > 180.0).any(|at| {
                let (speed, start) = (speeds[at], curve.keyframes[at].time);
                let neighbours = || [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| speeds.get(at));
                let is_sustained = neighbours().any(|other| other * speed.signum() > 90.0)
                    || curve.keyframes[at + 1].time - start > 1.5 * self.period;
                // A wrap is a whole turn, plus about as much as the angle moves in the frames beside it.
                let remainder = (speed - 360.0 * (speed / 360.0).round()).abs();
                let is_wrap = remainder <= 60.0 + neighbours().map(|other| other.abs()).fold(0.0, f64::max);
                let jumping = curves
                    .iter()
                    .filter(|curve| jumps_at(curve, start.midpoint(curve.keyframes[at + 1].time)))
                    .count();
                // A capture often starts with one frame of the T-pose.
                jumping < 2 && (is_sustained || (!is_wrap && at > 0))
            })
        })
    }

    /// The first frame of a span, and how many it has.
    fn frames_in(&self, span: &RangeInclusive<f64>) -> (f64, f64) {
        let first = (self.frame_of(*span.start()) - FRAME_TOLERANCE).ceil();
        (first, (self.frame_of(*span.end()) + FRAME_TOLERANCE).floor() - first + 1.0)
    }

    /// The length of [`Self::times`].
    pub(super) fn time_count(&self, span: &RangeInclusive<f64>) -> f64 {
        self.frames_in(span).1.max(2.0)
    }

    /// The times of a span's frames. If it ends between two, the pose holds from the last on, since a key
    /// between frames would keep the clip from being packed.
    pub(super) fn times(&self, span: &RangeInclusive<f64>) -> Vec<f64> {
        let ((first, count), ends) = (self.frames_in(span), [*span.start(), *span.end()]);
        if count < 2.0 {
            return ends.into();
        }
        let on_end = |time: f64| {
            ends.into_iter().find(|end| (end - time).abs() <= 1.001 * FRAME_TOLERANCE * self.period)
        };
        let times = (0..count as u64).map(|frame| self.origin + (first + frame as f64) * self.period);
        times.map(|time| on_end(time).unwrap_or(time)).collect()
    }

    /// Moves each time onto the key that belongs to its frame, since a curve may be far off just beside a key.
    pub(super) fn snap_to_keys(&self, times: &[f64], curves: &[&AnimCurve]) -> Vec<f64> {
        let (mut snapped, margin) = (times.to_vec(), FRAME_TOLERANCE * self.period);
        for curve in curves.iter().filter(|curve| is_animated(curve) && self.is_on_frames(curve)) {
            let mut keys = curve.keyframes.iter().map(|key| key.time).peekable();
            for (snapped, time) in snapped.iter_mut().zip(times) {
                while let Some(key) = keys.next_if(|key| *key <= time + margin) {
                    *snapped = if key >= time - margin { key } else { *snapped };
                }
            }
        }
        snapped
    }
}
