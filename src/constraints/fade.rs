//! A weight that follows what is asked of it no faster than its ease times allow, and without a jump in its speed.

use crate::math::fields::lane_struct;
use crate::math::real::{Choose, Mask, Real};
use serde::{Deserialize, Serialize};

/// Lets steps that add up to an ease time finish it in spite of rounding.
const ROUNDING: f32 = 1e-5;
/// A fade comes to its full speed, or to a stop, in this share of the shorter ease time. Its weight then
/// accelerates no more than at the ends of a smooth step.
const RAMP: f32 = 0.25;

lane_struct! {
    /// `weight` is the smooth step of `progress`, which moves by at most 1 in an ease time. The smooth step is flat
    /// at its ends, so `progress` starts and stops there at once; anywhere else it speeds up and slows down.
    pub(super) struct Fade<L> {
        pub(super) weight: L,
        progress: L,
        speed: L,
        /// The progress that was last wanted.
        end: L,
/// It is on its way to the weight that is wanted. Otherwise it has that weight, and tracks slow changes.
        is_moving: L,
    }
}

impl<L: Real> Fade<L> {
    #[inline(always)]
    pub(super) fn follow(&mut self, wanted: L, seconds: L, ease: [L; 2]) {
        self.follow_or_stop(wanted, seconds, ease, true);
    }

    /// Without `slows_down`, it keeps its full speed up to a weight between 0 and 1, and stops there at once.
    #[inline(always)]
    pub(super) fn follow_or_stop(&mut self, wanted: L, seconds: L, ease: [L; 2], slows_down: bool) {
        let is_there = self.weight.equals(wanted) & !self.is_moving.is_set();
        let resting = Self { speed: self.speed.when(seconds.equals(0.0), seconds.all(0.0)), ..*self };
        if (!is_there).any() {
            let fade = *self;
            *self = wanted.outlined(
                #[inline(always)]
                || fade.advanced(wanted, seconds, ease, slows_down),
            );
        }
        *self = resting.when(is_there, *self);
    }

    /// The quickest way to the wanted weight, integrated exactly so that it is the same at any frame rate.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advanced(self, wanted: L, seconds: L, [ease_in, ease_out]: [L; 2], slows_down: bool) -> Self {
        let (zero, end) = (wanted.all(0.0), uneased(wanted));
        let (way, brakes) = (end - self.progress, wanted.gt(0.0) & wanted.lt(f32::from(slows_down)));
        let ease = ease_in.when(way.gt(0.0), ease_out);
        let shorter = ease_in.at_most(ease_out).at_least(1e-4);
        let acceleration = (shorter * shorter * RAMP).reciprocal();

        // From here on, distances and speeds count towards the end. If it is too fast to stop there, it turns back.
        let stop = self.speed * self.speed.abs() / (acceleration * 2.0);
        let is_backwards = (way - stop.when(brakes, zero)).lt(0.0) | wanted.equals(0.0);
        let (distance, fastest) = (way.negated_where(is_backwards), ease_out.when(is_backwards, ease_in));
        let fastest = fastest.at_least(1e-4).reciprocal();
        let is_flat = (self.progress.equals(0.0) | self.progress.equals(1.0)) & !self.is_moving.is_set();
        let braking = (acceleration * 2.0 * distance).at_least(0.0).root();
        let start = fastest
            .at_most(braking.when(brakes, fastest))
            .when(is_flat, self.speed.negated_where(is_backwards));
        let peak = (acceleration * distance + start * start * 0.5).at_least(1e-12).root();
        let peak = fastest.at_most(peak.when(brakes, fastest));

        let (rising, falling) =
            ((peak - start).abs() / acceleration, (peak / acceleration).when(brakes, zero));
        let level = ((distance - (start + peak) * 0.5 * rising) / peak - falling * 0.5).at_least(0.0);
        let first = seconds.at_most(rising);
        let second = (seconds - first).at_most(level);
        let third = (seconds - first - second).at_most(falling);
        let reached = start + acceleration.negated_where(peak.lt(start)) * first;
        let speed = reached - acceleration * third;
        let moved = (start + reached) * 0.5 * first + peak * second + (peak + speed) * 0.5 * third;
        // While it turns back it may pass an end, where the weight stays.
        let progress = (self.progress + moved.negated_where(is_backwards)).clamped(-1.0, 2.0);
        let is_done = (seconds * (1.0 + ROUNDING)).ge(rising + level + falling) & seconds.gt(0.0)
            | !brakes & (end - progress).abs().le((seconds / ease).at_most(ROUNDING))
            | ease.equals(0.0);
        let moving = Self {
            weight: progress.smooth_step(0.0, 1.0).at_most(1.0),
            progress,
            speed: speed.negated_where(is_backwards),
            end,
            is_moving: zero.all(1.0),
        };

        // A weight that changes no faster than a fade does, such as a tag's ramp, is followed exactly.
        let tracking_speed = (way / seconds).when(seconds.gt(0.0), self.speed);
        let is_ramp = !end.equals(self.end) & ((end - self.end).abs() * ease).le(seconds * 1.001);
        let catches_up = is_ramp & (tracking_speed - self.speed).abs().le(acceleration * seconds);
        let is_smooth = !self.is_moving.is_set() | catches_up;
        let tracks = is_smooth & (way.abs() * ease).le(seconds * 1.001);
        let there = Self { weight: wanted, progress: end, speed: zero, end, is_moving: zero };
        Self { speed: tracking_speed.when(brakes & ease.gt(0.0), zero), ..there }
            .when(tracks, there.when(is_done, moving))
    }
}

impl Fade {
    pub(super) fn is_valid(&self) -> bool {
        [self.weight, self.end].iter().all(|value| (0.0..=1.0).contains(value))
            && (-1.0..=2.0).contains(&self.progress)
            && self.speed.is_finite()
    }
}

/// The share of an ease time that has passed. An ease time of zero passes at once.
#[inline]
pub(super) fn steps(seconds: f32, ease: f32) -> f32 {
    if ease > 0.0 { seconds / ease } else { f32::INFINITY }
}

#[inline]
pub(super) fn eased(progress: f32) -> f32 {
    progress.smooth_step(0.0, 1.0).min(1.0)
}

/// The inverse of the smooth step.
#[inline(always)]
fn uneased<L: Real>(weight: L) -> L {
    let angle = (weight * -2.0 + 1.0).arctangent((weight * (-weight + 1.0)).root() * 2.0);
    let progress = (-(angle * (1.0 / 3.0)).sine_cosine().0 + 0.5).clamped(0.0, 1.0);
    progress.when(weight.gt(0.0) & weight.lt(1.0), weight)
}

/// An eased transition from an old target to the current one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Glide {
    /// The fraction of its duration that remains.
    left: f32,
}

impl Glide {
    pub(super) const START: Self = Self { left: 1.0 };

    pub(super) fn is_over(&self) -> bool {
        self.left <= 0.0
    }

    /// Returns the fraction of the remaining distance to cover now; 1 once the glide is over.
    #[inline]
    pub(super) fn advance(&mut self, seconds: f32, ease: f32) -> f32 {
        if self.is_over() {
            return 1.0;
        }
        let before = eased(self.left);
        self.left -= steps(seconds, ease);
        if self.left <= ROUNDING {
            self.left = 0.0;
            return 1.0;
        }
        1.0 - eased(self.left) / before
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EASE: [f32; 2] = [0.15, 0.25];

    #[test]
    fn a_fade_takes_its_ease_time_at_any_rate() {
        for frames in [3, 9, 36, 1000] {
            let (mut fade, seconds) = (Fade::default(), 0.15 / frames as f32);
            (1..frames).for_each(|_| fade.follow(1.0, seconds, EASE));
            assert!(fade.weight < 1.0);
            (0..1 + frames / 1000).for_each(|_| fade.follow(1.0, seconds, EASE));
            assert_eq!(fade.weight, 1.0, "{frames}");
        }
    }

    /// The weight in each frame, while what is wanted changes every tenth of a second.
    fn weights(rate: usize) -> Vec<f32> {
        let script = [1.0, 0.0, 1.0, 0.3, 0.9, 0.4, 0.4, 0.4, 0.4, 0.0, 0.0, 0.0];
        let mut fade = Fade::default();
        let weight = |frame: usize| {
            fade.follow(script[10 * frame / rate], 1.0 / rate as f32, EASE);
            fade.weight
        };
        (0..script.len() * rate / 10).map(weight).collect()
    }

    #[test]
    fn a_fade_keeps_its_speed_when_it_is_reversed_or_retargeted() {
        let weights = weights(1000);
        // A smooth step accelerates by 6 / ease² at its ends, and braking adds at most as much.
        for [a, b, c] in weights.array_windows() {
            assert!((a - 2.0 * b + c).abs() * 1e6 < 12.0 / (0.15 * 0.15), "{a}, {b}, {c}");
        }
        assert_eq!((weights[899], weights[1199]), (0.4, 0.0));
    }

    #[test]
    fn a_fade_is_the_same_at_30_and_240_frames_a_second() {
        for (slow, fast) in weights(30).into_iter().zip(weights(240).into_iter().skip(7).step_by(8)) {
            assert!((slow - fast).abs() < 0.02, "{slow} and {fast}");
        }
    }

    #[test]
    fn a_slow_ramp_is_tracked_exactly() {
        let mut fade = Fade::default();
        for frame in 0..=60 {
            let wanted = eased(frame as f32 / 60.0);
            fade.follow(wanted, 1.0 / 60.0, EASE);
            assert_eq!(fade.weight, wanted);
        }
    }
}
