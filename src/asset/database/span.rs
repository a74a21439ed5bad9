//! The parts of clips that a database plays.

use crate::asset::{Clip, Label, RootTrack};
use crate::math::ground::{GroundPose, turned};
use crate::math::real::Real;

/// Beyond a span's end, the root goes on as it did in so many seconds before it.
const EDGE_SECONDS: f64 = 0.2;
/// The seconds in which its turning then dies down.
const TURN_SECONDS: f32 = 0.3;

/// Evenly spaced frames of one clip, which play without a break.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) clip: Label,
    /// The whole clip's.
    pub(crate) duration: f64,
    /// The clip time of its first frame, and the seconds from one frame to the next.
    pub(crate) start: f64,
    pub(crate) interval: f64,
    /// The database's number for its first frame.
    pub(crate) first: u32,
    pub(crate) count: u32,
    /// A search can lead to so many of them, from the first on. The others are too near the end.
    pub(crate) searched: u32,
    /// It is the whole clip, and its first frame follows its last.
    pub(crate) loops: bool,
}

impl Span {
    pub(crate) fn fits(&self, clip: &Clip) -> bool {
        clip.duration() == self.duration && clip.notes().root_motion.is_some() && !clip.is_additive()
    }

    #[inline]
    pub(crate) fn time_of(&self, frame: u32) -> f64 {
        self.start + f64::from(frame - self.first) * self.interval
    }

    /// The clip time up to which it plays.
    #[inline]
    pub(crate) fn end(&self) -> f64 {
        self.start + f64::from(self.count - u32::from(!self.loops)) * self.interval
    }

    #[inline]
    pub(crate) fn seconds_left(&self, time: f64) -> f64 {
        if self.loops { f64::INFINITY } else { self.end() - time }
    }

    /// The frame that is nearest to a clip time.
    #[inline]
    pub(crate) fn frame_at(&self, time: f64) -> u32 {
        let place = ((time - self.start) / self.interval + 0.5) as u32;
        self.first + if self.loops && place >= self.count { 0 } else { place.min(self.count - 1) }
    }

    /// The seconds from one clip time to another, by the shorter way round a loop.
    #[inline]
    pub(crate) fn seconds_between(&self, from: f64, to: f64) -> f64 {
        let laps = if self.loops { libm::round((to - from) / self.duration) } else { 0.0 };
        to - from - laps * self.duration
    }

    /// The root's step from a clip time over so many seconds, which may be negative. It wraps in a loop, and is
    /// extrapolated beyond the ends of any other span.
    pub(crate) fn travel(&self, track: &RootTrack, time: f64, seconds: f64) -> GroundPose {
        let between = |from, to, laps| GroundPose::of(&track.between(from, to, laps, self.duration));
        if self.loops {
            let laps = libm::floor((time + seconds) / self.duration);
            return between(time, time + seconds - laps * self.duration, laps as i64);
        }
        let (start, end) = (self.start, self.end());
        let time = time.max(start).min(end);
        let edge = (time + seconds).max(start).min(end);
        let (within, beyond) = (between(time, edge, 0), time + seconds - edge);
        if beyond == 0.0 || end <= start {
            return within;
        }
        let window = EDGE_SECONDS.min(end - start);
        let back = between(edge, edge - window.copysign(beyond), 0);
        let (beyond, window) = (beyond.abs() as f32, window as f32);
        let heading = -back.heading * (TURN_SECONDS / window) * (1.0 - (beyond / TURN_SECONDS).decay());
        let position = turned(back.position * (-beyond / window), 0.5 * (heading - back.heading));
        within.then(GroundPose { position, heading })
    }
}
