//! Makes additive clips whose rotations are deltas in model space.

use super::additive::AdditiveReference;
use super::clip::Clip;
use super::edit::all_key_times;
use super::rig::Rig;
use super::skeleton::Skeleton;
use super::track::{Timeline, Track};
use crate::error::Result;
use crate::math::{Channel, quat};
use glam::Quat;
use std::sync::Arc;

/// A joint whose delta differs from its parent's by less than this, in any component, gets no keys and costs nothing.
const NEGLIGIBLE: f32 = 2e-5;

/// The product of the rotations from the root down to each joint.
fn model_rotations(skeleton: &Skeleton, tracks: Option<&[[Option<Track>; 3]]>, time: f64) -> Vec<Quat> {
    let mut rotations: Vec<Quat> = Vec::new();
    for (joint, rest) in skeleton.rest_pose().iter().enumerate() {
        let track = tracks.and_then(|tracks| tracks[joint][Channel::Rotation as usize].as_ref());
        let local = track.map_or(rest.rotation, |track| Quat::from_array(track.value_at(time)));
        rotations.push(skeleton.parent(joint).map_or(local, |parent| quat::mul(rotations[parent], local)));
    }
    rotations
}

impl Clip {
    /// As [`Clip::to_additive`], but a joint's rotation is its turn from the reference about the model's axes, less the
    /// turn that its parent already has.
    pub(crate) fn to_model_space_additive(
        &self,
        rig: &Rig,
        reference: AdditiveReference,
    ) -> Result<Arc<Self>> {
        let (local, skeleton) = (self.to_additive(rig, reference)?, rig.skeleton());
        // The reference's time is an offset plus a multiple of this clip's.
        let (other, offset, scale) = match reference {
            AdditiveReference::Given => return Ok(local),
            AdditiveReference::Rest => (None, 0.0, 0.0),
            AdditiveReference::Frame(clip, time) => (Some(clip), time, 0.0),
            AdditiveReference::Clip(clip) => (Some(clip), 0.0, clip.duration() / self.duration().max(1e-9)),
        };
        let (own, other) = (self.tracks_on(skeleton), other.map(|clip| clip.tracks_on(skeleton)));
        let mut tracks = local.tracks_on(skeleton);
        let times: Arc<[f64]> = all_key_times(&tracks, self.duration()).into();
        let mut keys = vec![Vec::new(); tracks.len()];
        for &time in &*times {
            let from = model_rotations(skeleton, other.as_deref(), offset + scale * time);
            let to = model_rotations(skeleton, Some(&own), time);
            let turn = |joint: usize| quat::mul(to[joint], from[joint].conjugate());
            for (joint, keys) in keys.iter_mut().enumerate() {
                let inherited = skeleton.parent(joint).map_or(Quat::IDENTITY, turn);
                let delta = quat::normalize(quat::mul(inherited.conjugate(), turn(joint)));
                keys.push(quat::nearest_to(delta, Quat::IDENTITY).to_array());
            }
        }
        for (joint, keys) in keys.into_iter().enumerate() {
            let turns = keys.iter().any(|key| key[..3].iter().any(|part| part.abs() > NEGLIGIBLE));
            let channel = Channel::Rotation;
            tracks[joint][channel as usize] =
                turns.then(|| Track { joint, channel, keys: Timeline::linear(times.clone(), keys.into()) });
        }
        local.rebuilt(skeleton, tracks, local.metadata().clone())
    }
}
