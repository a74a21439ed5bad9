//! Makes additive clips.

use super::clip::{Clip, ClipMetadata};
use super::metadata::ClipNotes;
use super::rig::Rig;
use super::spline::merged_times;
use super::track::{Interpolation, Timeline, Track};
use crate::error::{Result, require};
use crate::math::{Channel, LANES, quat};
use glam::Quat;
use std::sync::Arc;

/// What an additive clip is the difference from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum AdditiveReference<'a> {
    /// The rig's rest pose.
    Rest,
    /// A clip's pose at a time in seconds.
    Frame(&'a Clip, f64),
    /// Another clip, stretched to the same duration.
    Clip(&'a Clip),
    /// Nothing: the keys already are deltas.
    Given,
}

impl Clip {
    /// The difference of this clip from a reference, on the joints of `rig`: the translation minus the
    /// reference's, the reference's inverse rotation times the rotation, and the ratio of the scales, which
    /// is 1 where the reference's is 0. A channel that this clip has no keys for stays the identity.
    pub fn to_additive(&self, rig: &Rig, reference: AdditiveReference) -> Result<Arc<Self>> {
        let (other, timing) = match reference {
            AdditiveReference::Given => {
                return self.with_notes(ClipNotes { is_additive: true, ..self.notes().clone() });
            }
            AdditiveReference::Rest => (None, Timing::Held(0.0)),
            AdditiveReference::Frame(clip, time) => {
                let is_within = (0.0..=clip.duration() + 1e-3).contains(&time);
                require(is_within, "the time of the reference frame", "within its clip")?;
                (Some(clip), Timing::Held(time))
            }
            AdditiveReference::Clip(clip) if clip.duration().min(self.duration()) == 0.0 => {
                (Some(clip), Timing::Held(0.0))
            }
            AdditiveReference::Clip(clip) => (Some(clip), Timing::Scaled(clip.duration() / self.duration())),
        };
        [Some(self), other].into_iter().flatten().try_for_each(|clip| clip.require_kind(false))?;

        let skeleton = rig.skeleton();
        let references = other.map(|clip| clip.tracks_on(skeleton));
        let mut tracks = self.tracks_on(skeleton);
        for track in tracks.iter_mut().flatten().flatten() {
            let (joint, channel) = (track.joint, track.channel);
            let rest =
                Timeline::constant(skeleton.rest_groups[joint / LANES].channel(joint % LANES, channel));
            let reference = references.as_ref().and_then(|tracks| tracks[joint][channel as usize].clone());
            let reference = reference.unwrap_or(Track { joint, channel, keys: rest }).without_spline();
            *track = track.without_spline();
            let subtract = |value, time| delta(channel, reference.value_at(time), value);
            track.keys =
                timing.difference(&track.keys, |time| track.value_at(time), &reference.keys, subtract);
        }

        let other_curves = other.map(Clip::curve_timelines).unwrap_or_default();
        let subtract_curve = |(name, curve): (&str, &Timeline<f32>)| {
            let Some(reference) = other.and_then(|clip| other_curves.get(clip.find_curve(name).ok()?)) else {
                return curve.clone();
            };
            let [curve, reference] =
                &[curve, reference].map(|keys| keys.without_spline(|time| keys.value_at(time)));
            let subtract = |value: f32, time| (value - reference.value_at(time)).clamp(f32::MIN, f32::MAX);
            timing.difference(curve, |time| curve.value_at(time), reference, subtract)
        };
        let curves = self.curve_names().zip(&self.curve_timelines()).map(subtract_curve).collect();
        let notes = ClipNotes { is_additive: true, ..self.notes().clone() };
        self.rebuilt(
            skeleton,
            tracks,
            ClipMetadata { curves, notes: notes.into(), ..self.metadata().clone() },
        )
    }

    /// Deltas and poses cannot stand in for each other: either mistake would resize the character.
    #[inline]
    pub(crate) fn require_kind(&self, is_additive: bool) -> Result<()> {
        match self.is_additive() == is_additive {
            true => Ok(()),
            false => Err(self.wrong_kind()),
        }
    }

    #[cold]
    pub(crate) fn wrong_kind(&self) -> crate::Error {
        let clip = self.shared_name();
        if self.is_additive() {
            crate::Error::DeltaAsPose { clip }
        } else {
            crate::Error::PoseAsDelta { clip }
        }
    }
}

/// How a time in the clip maps to a time in the reference.
#[derive(Clone, Copy)]
enum Timing {
    Held(f64),
    Scaled(f64),
}

impl Timing {
    fn difference<T: Copy + PartialEq>(
        self,
        keys: &Timeline<T>,
        value_at: impl Fn(f64) -> T,
        reference: &Timeline<T>,
        subtract: impl Fn(T, f64) -> T,
    ) -> Timeline<T> {
        match self {
            Self::Scaled(scale) if reference.values.iter().any(|value| *value != reference.values[0]) => {
                let theirs = reference.times.iter().map(|time| time / scale);
                let times = merged_times(keys.times.iter().copied().chain(theirs));
                let values = times.iter().map(|&time| subtract(value_at(time), time * scale)).collect();
                let steps = [keys, reference].iter().all(|keys| keys.interpolation == Interpolation::Step);
                let interpolation = if steps { Interpolation::Step } else { Interpolation::Linear };
                Timeline { interpolation, ..Timeline::linear(times, values) }
            }
            Self::Held(time) | Self::Scaled(time) => Timeline {
                values: keys.values.iter().map(|&value| subtract(value, time)).collect(),
                ..keys.clone()
            },
        }
    }
}

fn delta(channel: Channel, reference: [f32; 4], sample: [f32; 4]) -> [f32; 4] {
    match channel {
        Channel::Translation => std::array::from_fn(|axis| sample[axis] - reference[axis]),
        // An exact identity leaves the bits of the joint that it is added to.
        Channel::Rotation if reference == sample => Quat::IDENTITY.into(),
        Channel::Rotation => {
            quat::normalize(quat::mul(Quat::from_array(reference).conjugate(), Quat::from_array(sample)))
                .into()
        }
        Channel::Scale => {
            let ratio =
                |axis: usize| if reference[axis] == 0.0 { 1.0 } else { sample[axis] / reference[axis] };
            [ratio(0), ratio(1), ratio(2), 0.0]
        }
    }
}
