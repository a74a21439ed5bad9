//! Root motion tracks.

use crate::error::{Error, Result};
use crate::kernel::prefetch;
use crate::math::{RootTransform, quat};
use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

const MANY_KEYS: usize = 64;

/// Which of a joint's motion becomes the character's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootMode {
    /// Travel over the ground, and turning about the vertical.
    #[default]
    Planar,
    /// Travel over the ground alone: for hips that sway or tumble.
    PlanarTranslation,
    /// All translation and rotation.
    Full,
    /// Travel and turning derived from the hips, smoothed so that their sway and twist stay in the pose. Without a
    /// chosen joint, the hips are the translating joint that has the most descendants.
    Hips,
}

/// Where the pivot is at a time, and how the character has turned about it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RootKey {
    /// Seconds from the clip's start.
    pub time: f64,
    /// How far the pivot has moved.
    pub shift: Vec3,
    /// Of unit length.
    pub turn: Quat,
}

/// A character's travel over a clip, in Y-up metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RootTrack {
    keys: Vec<RootKey>,
    pivot: Vec3,
}

impl RootTrack {
    /// Linear keys at rising times. `pivot` is the point of the character that they move and turn about.
    pub fn new(keys: Vec<RootKey>, pivot: Vec3) -> Result<Self> {
        let track = Self { keys, pivot };
        track.check().map_err(|_| Error::InvalidArgument {
            what: "root motion",
            expected: "one or more finite keys at rising times, with rotations of unit length",
        })?;
        Ok(track)
    }

    /// Travel at a velocity in metres a second, for a clip that plays in place.
    pub fn steady(velocity: Vec3, duration: f64) -> Result<Self> {
        let key = |time: f64| RootKey { time, shift: velocity * time as f32, turn: Quat::IDENTITY };
        Self::new(if duration == 0.0 { vec![key(0.0)] } else { vec![key(0.0), key(duration)] }, Vec3::ZERO)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_valid = |key: &RootKey| {
            key.time.is_finite()
                && key.shift.is_finite()
                && (quat::dot(key.turn, key.turn) - 1.0).abs() < 1e-4
        };
        let rises = self.keys.is_sorted_by(|a, b| a.time < b.time);
        match !self.keys.is_empty() && rises && self.keys.iter().all(is_valid) && self.pivot.is_finite() {
            true => Ok(()),
            false => Err("its root motion is not finite keys at rising times".into()),
        }
    }

    /// The keys, by time.
    pub fn keys(&self) -> &[RootKey] {
        &self.keys
    }

    /// The point of the character that the keys move and turn about.
    pub fn pivot(&self) -> Vec3 {
        self.pivot
    }

    /// Where the character stands at a time in seconds. The first and last keys hold outside their span.
    pub fn at(&self, time: f64) -> RootTransform {
        let (shift, turn) = self.shift_and_turn(time);
        if turn == Quat::IDENTITY {
            return RootTransform::from_translation(shift);
        }
        let (rotation, pivot) = (turn.as_dquat(), self.pivot.as_dvec3());
        let rotation = rotation * (1.5 - 0.5 * rotation.length_squared());
        RootTransform { translation: pivot + shift - rotation * pivot, rotation }
    }

    /// The key before a time, if the keys are many and evenly spaced, as those of a capture are.
    #[inline]
    fn guess_key(&self, time: f64) -> Option<usize> {
        let last = self.keys.last().filter(|_| self.keys.len() > MANY_KEYS)?;
        Some((time / last.time * (self.keys.len() - 1) as f64) as u32 as usize)
    }

    /// Starts loading the keys from a time on.
    #[inline]
    pub(crate) fn prefetch(&self, time: f64) {
        self.guess_key(time).and_then(|key| self.keys.get(key..key + 3)).into_iter().for_each(prefetch);
    }

    /// The number of keys up to a time.
    #[inline]
    fn keys_until(&self, time: f64) -> usize {
        if let Some(guess) = self.guess_key(time)
            && let Some([from, to, ..]) = self.keys.get(guess..)
            && (from.time..to.time).contains(&time)
        {
            return guess + 1;
        }
        self.keys.partition_point(|key| key.time <= time)
    }

    pub(super) fn shift_and_turn(&self, time: f64) -> (DVec3, Quat) {
        let next = self.keys_until(time);
        let Some(from) = self.keys.get(next.saturating_sub(1)) else { return (DVec3::ZERO, Quat::IDENTITY) };
        let (mut shift, mut turn) = (from.shift.as_dvec3(), from.turn);
        if let Some(to) = self.keys.get(next).filter(|_| next > 0) {
            let fraction = (time - from.time) / (to.time - from.time);
            shift += (to.shift.as_dvec3() - shift) * fraction;
            if to.turn != turn {
                turn = quat::slerp(turn, to.turn, fraction as f32);
            }
        }
        (shift, turn)
    }

    /// The step from one time to another in a clip of this duration, across so many wraps: positive ones
    /// from its end to its start.
    pub fn between(&self, from: f64, to: f64, wraps: i64, duration: f64) -> RootTransform {
        if wraps == 0 {
            return self.at(from).to(&self.at(to));
        }
        let (start, end) = (self.at(0.0), self.at(duration));
        let laps = start.to(&end).repeated(wraps);
        self.at(from).to(&start).then(&laps).then(&start.to(&self.at(to)))
    }

    /// The same travel seen in a mirror through the origin, with this unit normal.
    pub(super) fn mirrored(&self, normal: Vec3) -> Self {
        let reflect = |vector: Vec3| vector - normal * (2.0 * normal.dot(vector));
        let mirror = |key: &RootKey| RootKey {
            time: key.time,
            shift: reflect(key.shift),
            turn: Quat::from_vec4((-reflect(key.turn.xyz())).extend(key.turn.w)),
        };
        Self { keys: self.keys.iter().map(mirror).collect(), pivot: reflect(self.pivot) }
    }
}
