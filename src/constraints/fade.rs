//! A weight that moves towards a target value no faster than its ease times allow.

use serde::{Deserialize, Serialize};

/// A tolerance, so that steps that add up to the ease time finish the fade despite rounding.
const ROUNDING: f32 = 1e-5;

/// `progress` moves at a constant speed, and `weight` is its smoothstep. So whatever the cause of a change,
/// the weight's rate is at most 1.5 per ease time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Fade {
    progress: f32,
    pub(super) weight: f32,
}

impl Fade {
    #[inline]
    pub(super) fn follow(&mut self, wanted: f32, seconds: f32, ease_in: f32, ease_out: f32) {
        if self.weight == wanted {
            return;
        }
        let (end, ease) = (uneased(wanted), if wanted > self.weight { ease_in } else { ease_out });
        let (way, step) = (end - self.progress, steps(seconds, ease));
        if way.abs() <= step * (1.0 + ROUNDING) + ROUNDING.min(step) {
            *self = Self { progress: end, weight: wanted };
        } else {
            self.progress += step.copysign(way);
            self.weight = eased(self.progress);
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        [self.progress, self.weight].iter().all(|value| (0.0..=1.0).contains(value))
    }
}

/// The fraction of the ease time that `seconds` covers. An ease time of zero finishes immediately.
#[inline]
pub(super) fn steps(seconds: f32, ease: f32) -> f32 {
    if ease > 0.0 { seconds / ease } else { f32::INFINITY }
}

#[inline]
pub(super) fn eased(progress: f32) -> f32 {
    crate::math::rotation::smooth_step(0.0, 1.0, progress).min(1.0)
}

fn uneased(weight: f32) -> f32 {
    if weight == 0.0 || weight == 1.0 {
        return weight;
    }
    (0.5 - libm::sinf(libm::asinf(1.0 - 2.0 * weight) / 3.0)).clamp(0.0, 1.0)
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

    #[test]
    fn a_fade_takes_its_ease_time_at_any_rate() {
        for frames in [3, 9, 36, 1000] {
            let (mut fade, seconds) = (Fade::default(), 0.15 / frames as f32);
            (1..frames).for_each(|_| fade.follow(1.0, seconds, 0.15, 0.25));
            assert!(fade.weight < 1.0);
            (0..1 + frames / 1000).for_each(|_| fade.follow(1.0, seconds, 0.15, 0.25));
            assert_eq!(fade.weight, 1.0, "{frames}");
        }
    }

    #[test]
    fn a_fade_turns_back_along_its_own_curve() {
        let mut fade = Fade::default();
        fade.follow(0.5, 1.0, 0.15, 0.25);
        // From half way, a quarter of the ease time leads to the smooth step of a quarter.
        fade.follow(0.0, 0.0625, 0.15, 0.25);
        assert!((fade.weight - 0.156_25).abs() < 1e-6);
    }
}
