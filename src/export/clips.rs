//! A clip as plain keys of whole poses.

use super::ExportOptions;
use crate::asset::track::{Timeline, Track};
use crate::asset::{Clip, ClipNotes, Interpolation, Rig, RootTrack};
use crate::math::{Channel, LANES, Transform, affine, quat};
use crate::sort;
use crate::warning::{Warning, WarningCode};
use glam::{Affine3A, DQuat, DVec4, Quat, Vec3};
use std::collections::BTreeMap;

/// Keys a second, where motion that is not linear must become linear keys.
const DENSE_RATE: f64 = 120.0;
/// The most such keys from one of the source's to the next.
const MAX_PIECES: f64 = 256.0;
/// The seconds that a jump takes, where keys cannot be steps.
const JUMP_TIME: f64 = 1e-4;

pub(super) struct ExportedClip {
    pub(super) name: String,
    pub(super) duration: f64,
    /// For each joint of the rig, and each [`Channel`].
    pub(super) tracks: Vec<[Option<Track>; 3]>,
    pub(super) curves: BTreeMap<String, Timeline<f32>>,
    pub(super) notes: ClipNotes,
}

impl ExportedClip {
    pub(super) fn new(
        rig: &Rig,
        clip: &Clip,
        options: &ExportOptions,
        warn: &mut dyn FnMut(Warning),
    ) -> Self {
        let mut exported = Self {
            name: clip.name().into(),
            duration: clip.duration(),
            tracks: clip.tracks_on(rig.skeleton()),
            curves: clip.curve_names().map(String::from).zip(clip.curve_timelines()).collect(),
            notes: clip.notes().clone(),
        };
        if clip.is_additive() {
            let message =
                format!("clip '{}' is additive, so it is written as added to the rest pose", clip.name());
            warn(Warning::new(WarningCode::ClipNotExact, clip.name(), message));
            exported
                .tracks
                .iter_mut()
                .flatten()
                .flatten()
                .for_each(|track| *track = added_to_rest(rig, track));
        }
        if let Some(motion) = clip.notes().root_motion.as_ref().filter(|_| !options.in_place) {
            let roots = (0..exported.tracks.len()).filter(|&joint| rig.skeleton().parent(joint).is_none());
            roots.for_each(|joint| exported.add_root_motion(rig, joint, motion));
        }
        exported
    }

    /// A channel's value, which is the rest pose's where the clip has no keys.
    pub(super) fn value(&self, rig: &Rig, joint: usize, channel: Channel, time: f64) -> [f32; 4] {
        self.tracks[joint][channel as usize]
            .as_ref()
            .map_or_else(|| rest(rig, joint, channel), |it| it.value_at(time))
    }

    fn add_root_motion(&mut self, rig: &Rig, joint: usize, motion: &RootTrack) {
        let Some(to_model) = affine::invert(&rig.placement()) else { return };
        let mut times = LinearTimes::new(self.duration);
        self.tracks[joint].iter().flatten().for_each(|track| times.add(&track.keys, false));
        times.times.extend(motion.keys().iter().map(|key| key.time));
        let times: std::sync::Arc<[f64]> = times.finish().into();
        let moved = |&time: &f64| {
            let [translation, rotation, _] =
                Channel::ALL.map(|channel| self.value(rig, joint, channel, time));
            let travel = motion.at(time);
            let travel =
                Affine3A::from_rotation_translation(travel.rotation.as_quat(), travel.translation.as_vec3());
            let in_model = affine::mul(&to_model, &affine::mul(&travel, &rig.placement()));
            let translation = Vec3::from(affine::point(&in_model, Vec3::from_slice(&translation).into()));
            let rotation = quat::mul(
                Transform::decompose(&affine::widen(&in_model)).rotation,
                Quat::from_array(rotation),
            );
            (translation.extend(0.0).to_array(), quat::normalize(rotation).to_array())
        };
        let (translations, rotations): (Vec<_>, Vec<_>) = times.iter().map(moved).unzip();
        for (channel, values) in [(Channel::Translation, translations), (Channel::Rotation, rotations)] {
            let keys = Timeline::linear(times.clone(), values.into());
            self.tracks[joint][channel as usize] = Some(Track { joint, channel, keys });
        }
    }
}

fn rest(rig: &Rig, joint: usize, channel: Channel) -> [f32; 4] {
    rig.skeleton().rest_groups[joint / LANES].channel(joint % LANES, channel)
}

fn added_to_rest(rig: &Rig, track: &Track) -> Track {
    let rest = rest(rig, track.joint, track.channel).map(f64::from);
    match track.channel {
        Channel::Translation => track.mapped(|delta| delta, rest),
        Channel::Rotation => {
            track.mapped(|delta| (DQuat::from_array(rest) * DQuat::from_array(delta)).into(), [0.0; 4])
        }
        Channel::Scale => track.mapped(|delta| (DVec4::from(rest) * DVec4::from(delta)).into(), [0.0; 4]),
    }
}

/// Gathers the times at which linear keys follow several timelines.
pub(super) struct LinearTimes {
    times: Vec<f64>,
    duration: f64,
}

impl LinearTimes {
    pub(super) fn new(duration: f64) -> Self {
        Self { times: vec![0.0, duration], duration }
    }

    /// `is_curved` asks for dense keys even if the timeline is linear, because its effect is not.
    pub(super) fn add<T: PartialEq>(&mut self, keys: &Timeline<T>, is_curved: bool) {
        let is_cubic = keys.interpolation == Interpolation::Cubic;
        for (&[from, to], [first, second]) in keys.times.array_windows().zip(keys.values.array_windows()) {
            if first == second && !is_cubic {
                continue;
            }
            self.times.extend([from, to]);
            if keys.interpolation == Interpolation::Step || from == to {
                self.times.push(to - JUMP_TIME);
            } else if is_cubic || is_curved {
                // On a common grid, so that timelines with other key times share them.
                let step = ((to - from) * DENSE_RATE / MAX_PIECES).ceil() / DENSE_RATE;
                let inner =
                    (1..=MAX_PIECES as u32).map(|piece| ((from / step).floor() + f64::from(piece)) * step);
                self.times.extend(inner.take_while(|&time| time < to));
            }
        }
        // Thousands of tracks mostly have the same times.
        if self.times.len() > 1 << 20 && self.times.len() > self.times.capacity() / 4 * 3 {
            self.merge();
        }
    }

    fn merge(&mut self) {
        self.times.iter_mut().for_each(|time| *time = time.clamp(0.0, self.duration));
        sort::by(&mut self.times, f64::total_cmp);
        // Of times that differ only by rounding, the last stays: a step has happened by then.
        self.times.reverse();
        self.times.dedup_by(|earlier, later| *later - *earlier < 0.1 * JUMP_TIME);
        self.times.reverse();
    }

    /// In order, from zero to the duration.
    pub(super) fn finish(mut self) -> Vec<f64> {
        self.merge();
        self.times[0] = 0.0;
        self.times
    }
}
