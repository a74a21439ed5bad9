//! Retargets a whole clip, frame by frame.

use super::{Retargeter, Shared};
use crate::asset::resample::grids;
use crate::asset::track::{Timeline, Track};
use crate::asset::{Clip, RootKey, RootTrack};
use crate::error::Result;
use crate::math::{Channel, LANES, quat, rotation};
use crate::pose::{PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions};
use glam::Quat;
use std::sync::Arc;

/// Frames a second. Below this range a planted foot slides between frames; above it the source's rate is not kept.
const RATES: std::ops::RangeInclusive<f64> = 23.0..=121.0;
/// For a source whose keys are not evenly spaced.
const DEFAULT_RATE: f64 = 60.0;
/// The most that a joint turns from one frame to the next, in radians, so that a spin is not cut short.
const MAX_STEP_ANGLE: f64 = 1.0;
const MAX_RATE: f64 = 2000.0;
const MAX_KEYS: f64 = 16e6;

impl Retargeter {
    /// The clip for the target, with its name, curves, events and markers, and its root motion scaled.
    ///
    /// It has evenly spaced linear keys: at the source's own times, if those are evenly spaced.
    pub fn clip(&mut self, clip: &Clip) -> Result<Arc<Clip>> {
        clip.require_kind(false)?;
        let shared = self.solver.shared.clone();
        let plan = &shared.plan;
        let (skeleton, exact) = (shared.target.skeleton(), clip.exact_on(plan.source.skeleton())?);
        let options = PlayheadOptions { mode: PlayMode::Once, ..PlayheadOptions::default() };
        let mut playhead = Playhead::new(&plan.source, &exact, options)?;
        let mut from = Pose::new(&plan.source, PoseOptions::default())?;
        let mut to = Pose::new(&shared.target, PoseOptions::default())?;

        let linked = shared.driven_joints();
        let (span, intervals) = frames(&exact.bind(plan.source.skeleton()).motion.raw, clip.duration());
        let intervals = intervals.min((MAX_KEYS / linked.len() as f64).floor());
        let times: Arc<[f64]> =
            (0..=intervals as usize).map(|frame| span * (frame as f64 / intervals.max(1.0))).collect();
        let mut keys = vec![[Vec::new(), Vec::new()]; linked.len()];
        for &time in times.iter() {
            playhead.seek(time)?;
            from.sample(&playhead)?;
            self.pose(&from, &mut to)?;
            for (&joint, [translations, rotations]) in linked.iter().zip(&mut keys) {
                let local = to.local(joint);
                translations.push(local.translation.extend(0.0).to_array());
                rotations.push(local.rotation.to_array());
            }
        }

        let mut tracks = vec![[None, None, None]; skeleton.joint_count()];
        for (&joint, keys) in linked.iter().zip(keys) {
            for (channel, values) in [Channel::Translation, Channel::Rotation].into_iter().zip(keys) {
                let rest = skeleton.rest_groups[joint / LANES].channel(joint % LANES, channel);
                let is_needed = channel == Channel::Rotation || values.iter().any(|&value| value != rest);
                tracks[joint][channel as usize] = is_needed.then(|| Track {
                    joint,
                    channel,
                    keys: Timeline::linear(times.clone(), values.into()),
                });
            }
        }
        let mut notes = clip.notes().clone();
        notes.root_motion = notes.root_motion.map(|track| self.root_motion(&track)).transpose()?;
        clip.with_tracks(skeleton, tracks, notes)
    }

    fn root_motion(&self, track: &RootTrack) -> Result<RootTrack> {
        let plan = &self.solver.shared.plan;
        let (yaw, scale) = (plan.yaw, plan.scale);
        let convert = |key: &RootKey| RootKey {
            time: key.time,
            shift: quat::rotate(yaw, key.shift) * scale,
            turn: quat::normalize(quat::mul(quat::mul(yaw, key.turn), yaw.conjugate())),
        };
        RootTrack::new(track.keys().iter().map(convert).collect(), plan.map_point(track.pivot()))
    }
}

impl Shared {
    /// The joints of the real target that can leave their rest pose, in order.
    fn driven_joints(&self) -> Vec<usize> {
        let linked = (0..self.plan.links.len()).filter(|&joint| self.plan.links[joint].is_some());
        let twisted = self.twists.iter().flat_map(|twist| twist.held.iter().copied().chain([twist.joint]));
        let toes = self.plan.legs.iter().filter_map(|leg| Some(leg.unmapped_toe.as_ref()?.joint));
        let mut joints: Vec<usize> = linked.chain(twisted).chain(toes).collect();
        if let Some(reparented) = &self.reparented {
            joints.iter_mut().for_each(|joint| *joint = reparented.real[*joint]);
            joints.extend(&reparented.moved);
        }
        crate::sort::by(&mut joints, Ord::cmp);
        joints.dedup();
        joints
    }
}

/// The seconds from the first frame to the last, and the number of steps between them.
fn frames(moving: &[Track], duration: f64) -> (f64, f64) {
    if moving.is_empty() {
        return (duration, f64::from(duration > 0.0));
    }
    let own = grids(moving, &[1.0]).pop().filter(|grid| grid.rate <= *RATES.end());
    let rate = own.map_or(DEFAULT_RATE, |grid| grid.rate);
    // A take may end between two of its frames, where nothing moves any more.
    let last_key = own.filter(|grid| grid.start == 0.0).map(|grid| grid.time_of(grid.intervals.into()));
    let span = last_key.filter(|&last| (0.01..1.0).contains(&((duration - last) * rate))).unwrap_or(duration);
    let needed = (fastest_turn(moving) / MAX_STEP_ANGLE).clamp(*RATES.start(), MAX_RATE);
    (span, (span * rate).round().max(1.0) * (needed / rate).ceil())
}

/// In radians a second, leaving out jumps, and single frames such as the one in which a capture leaves its T-pose.
fn fastest_turn(tracks: &[Track]) -> f64 {
    let fastest = |Track { keys, .. }: &Track| {
        let step = |([from, to], &[first, second]): (&[f64; 2], &[[f32; 4]; 2])| {
            let angle = rotation::difference(Quat::from_array(first), Quat::from_array(second)).length();
            (to - from, if to > from { f64::from(angle) / (to - from) } else { 0.0 })
        };
        let steps: Vec<_> = keys.times.array_windows().zip(keys.values.array_windows()).map(step).collect();
        let sustained = steps.array_windows().map(|[first, second]| first.1.min(second.1));
        let long = steps.iter().filter(|(seconds, _)| seconds * RATES.start() > 1.0).map(|step| step.1);
        sustained.chain(long).fold(0.0, f64::max)
    };
    let turning = tracks.iter().filter(|track| track.channel == Channel::Rotation && !track.jumps());
    turning.map(fastest).fold(0.0, f64::max)
}
