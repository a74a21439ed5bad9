use crate::asset::{Binding, Clip, Rig, Skeleton};
use crate::error::{Error, Result, require_finite, require_index};
use crate::kernel::Sample;
use crate::math::Transform;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// A seek of more seconds than this is a cut. Shorter seeks come from a host that drives time itself.
const LONGEST_STEP: f64 = 0.1;
/// Steps such as 1/3 s are rounded, so a clip played once ends when they bring it within these seconds.
const END_EPSILON: f64 = 1e-9;

/// Identifies a playhead and counts its cuts, so that a pose can detect a jump.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct PlayheadVersion {
    pub(super) playhead: u32,
    pub(super) cuts: u32,
}

/// What a playhead does at the ends of its clip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlayMode {
    /// It wraps round.
    #[default]
    Loop,
    /// It stops, and reports that it has finished.
    Once,
}

/// How a playhead starts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlayheadOptions {
    /// Loop or play once.
    pub mode: PlayMode,
    /// Clip seconds for each second advanced. Negative plays in reverse; zero pauses.
    pub rate: f64,
    /// The time to start at, wrapped or clamped. A clip played once in reverse starts this far from its end.
    pub start_time: f64,
}

impl Default for PlayheadOptions {
    fn default() -> Self {
        Self { mode: PlayMode::Loop, rate: 1.0, start_time: 0.0 }
    }
}

/// A time in a clip. It holds no decoding state, so a seek costs what playback costs.
#[derive(Clone, Debug)]
pub struct Playhead {
    clip: Arc<Clip>,
    pub(crate) binding: Arc<Binding>,
    duration: f64,
    time: f64,
    /// The rounding error of `time`, carried forward so that many small steps add up as one large one would.
    rounding_error: f64,
    rate: f64,
    mode: PlayMode,
    is_additive: bool,
    pub(super) version: PlayheadVersion,
}

const _: () = assert!(size_of::<Playhead>() <= 64);

impl Playhead {
    /// Plays a clip on any rig with the joints of `rig`. The clip need not be one of the rig's own.
    pub fn new(rig: &Rig, clip: &Arc<Clip>, options: PlayheadOptions) -> Result<Self> {
        static CREATED: AtomicU32 = AtomicU32::new(1);
        let version = PlayheadVersion { playhead: CREATED.fetch_add(1, Ordering::Relaxed), cuts: 0 };
        let PlayheadOptions { mode, rate, start_time } = options;
        require_finite(rate.is_finite(), "the rate")?;
        let (binding, duration) = (clip.bind(rig.skeleton()), clip.duration());
        let (clip, is_additive) = (clip.clone(), clip.is_additive());
        let mut playhead = Self {
            clip,
            binding,
            duration,
            time: 0.0,
            rounding_error: 0.0,
            rate,
            mode,
            is_additive,
            version,
        };
        playhead.seek(if mode == PlayMode::Once && rate < 0.0 {
            duration - start_time
        } else {
            start_time
        })?;
        Ok(playhead)
    }

    /// Moves on by `seconds` times the rate. Negative seconds move back.
    #[inline]
    pub fn advance(&mut self, seconds: f64) -> Result<()> {
        let asked = seconds * self.rate;
        let step = asked + self.rounding_error;
        let time = self.time + step;
        require_finite(time.is_finite(), "the time step")?;
        if self.mode == PlayMode::Once && asked != 0.0 {
            let end = if asked < 0.0 { 0.0 } else { self.duration };
            if (end - time).abs() < END_EPSILON {
                self.move_to(end, 0.0);
                return Ok(());
            }
        }
        let step_taken = time - self.time;
        let rounding_error = (self.time - (time - step_taken)) + (step - step_taken);
        self.move_to(time, rounding_error);
        Ok(())
    }

    /// Jumps to a time in seconds, wrapped or clamped as the mode says. After a jump of more than
    /// 0.1 s, the solvers of a pose that plays it forget their state.
    pub fn seek(&mut self, time: f64) -> Result<()> {
        require_finite(time.is_finite(), "the time")?;
        let before = self.time;
        self.move_to(time, 0.0);
        let jump = (self.time - before).abs();
        let jump = if self.mode == PlayMode::Loop { jump.min(self.duration - jump) } else { jump };
        self.version.cuts = self.version.cuts.wrapping_add(u32::from(jump > LONGEST_STEP));
        Ok(())
    }

    #[inline]
    fn move_to(&mut self, time: f64, rounding_error: f64) {
        (self.time, self.rounding_error) = if (0.0..self.duration).contains(&time) {
            (time, rounding_error)
        } else if self.mode == PlayMode::Once || self.duration == 0.0 {
            (time.clamp(0.0, self.duration), 0.0)
        } else {
            self.wrapped(time, rounding_error)
        };
    }

    fn wrapped(&self, time: f64, rounding_error: f64) -> (f64, f64) {
        // If a step is so long that its rounding error exceeds a loop, the phase is meaningless and the error
        // is dropped.
        let rounding_error = if rounding_error.abs() < self.duration { rounding_error } else { 0.0 };
        let remainder = libm::fmod(time, self.duration);
        if remainder >= 0.0 {
            return (remainder.abs(), rounding_error);
        }
        let wrapped = (remainder + self.duration).min(self.duration.next_down());
        (wrapped, rounding_error + (remainder - (wrapped - self.duration)))
    }

    /// Seconds from the clip's start: below its duration when looping, at most that otherwise.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Whether it plays once and stands at the end that its rate leads to.
    pub fn is_finished(&self) -> bool {
        self.mode == PlayMode::Once && self.time == if self.rate < 0.0 { 0.0 } else { self.duration }
    }

    /// Clip seconds for each second advanced.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Negative plays in reverse; zero pauses.
    pub fn set_rate(&mut self, rate: f64) -> Result<()> {
        require_finite(rate.is_finite(), "the rate")?;
        self.rate = rate;
        Ok(())
    }

    /// Loop or play once.
    pub fn mode(&self) -> PlayMode {
        self.mode
    }

    /// Changes what happens at the ends from now on.
    pub fn set_mode(&mut self, mode: PlayMode) {
        self.mode = mode;
        self.move_to(self.time, self.rounding_error);
    }

    /// The clip that it plays.
    pub fn clip(&self) -> &Arc<Clip> {
        &self.clip
    }

    /// One joint of the clip at this time, relative to its parent, as a pose of `rig` would have it.
    /// No other joint is decoded.
    pub fn local_transform(&self, rig: &Rig, joint: usize) -> Result<Transform> {
        self.require_fit(rig.skeleton())?;
        require_index(joint, rig.skeleton().joint_count(), "joint")?;
        Ok(self.sample_for(rig.skeleton()).joint(joint))
    }

    #[inline]
    pub(super) fn require_fit(&self, skeleton: &Skeleton) -> Result<()> {
        self.require_fit_as(skeleton, false)
    }

    #[inline]
    pub(super) fn require_fit_as(&self, skeleton: &Skeleton, is_additive: bool) -> Result<()> {
        if self.is_additive != is_additive {
            Err(self.clip.wrong_kind())
        } else if self.binding.fits(skeleton) {
            Ok(())
        } else {
            Err(Error::ClipOfOtherRig { clip: self.clip.shared_name() })
        }
    }

    #[inline]
    pub(crate) fn sample_for<'a>(&'a self, skeleton: &'a Skeleton) -> Sample<'a> {
        Sample { skeleton, binding: &self.binding, time: self.time }
    }
}
