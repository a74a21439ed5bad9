use super::motion::Motion;
use super::names::Names;
use super::pack::pack;
use super::skeleton::Skeleton;
use super::track::{Timeline, Track};
use crate::math::{Channel, JointGroup, LANES};
use crate::sort;
use std::sync::{Arc, Weak};

/// A clip matched by path to a skeleton's joints and laid out for sampling. All characters share it.
#[derive(Debug)]
pub struct Binding {
    /// Weak, so that a clip which outlives a rig does not keep it.
    skeleton: Weak<Skeleton>,
    rig_paths: Arc<Names>,
    rig_joints: Arc<[Option<u32>]>,
    /// For each group and [`Channel`], a bit for each lane for which the clip has keys.
    pub(crate) driven: Arc<[[u16; 3]]>,
    /// Every channel of every joint has keys, so the rest pose is never used.
    drives_all: bool,
    pub(crate) motion: Motion,
}

impl Binding {
    /// `matches` has each clip joint's rig joint.
    pub(super) fn new(
        skeleton: &Arc<Skeleton>,
        matches: &[Option<usize>],
        tracks: Vec<Track>,
        duration: f64,
        exact: bool,
        is_additive: bool,
    ) -> Self {
        let rig_joints: Arc<[_]> = matches.iter().map(|matched| matched.map(|joint| joint as u32)).collect();
        let mut driven = vec![[0; 3]; skeleton.rest_groups.len()];
        let mut base = skeleton.default_pose(is_additive).to_vec();
        if is_additive {
            // Every channel is a delta: the identity where there are no keys.
            for joint in 0..skeleton.joint_count() {
                driven[joint / LANES].iter_mut().for_each(|lanes| *lanes |= 1 << (joint % LANES));
            }
        }
        let mut moving = Vec::new();
        for track in tracks {
            let Some(joint) = rig_joints[track.joint].map(|joint| joint as usize) else { continue };
            driven[joint / LANES][track.channel as usize] |= 1 << (joint % LANES);
            base[joint / LANES].set_channel(joint % LANES, track.channel, track.keys.values[0]);
            if !track.is_constant() {
                moving.push(Track { joint, ..track });
            }
        }
        sort::by_key(&mut moving, |track| (track.joint, track.channel));
        let source = Motion::exact(&base, &moving);
        let motion =
            if exact { None } else { pack(skeleton, &source, duration, is_additive) }.unwrap_or(source);
        Self::assemble(skeleton, rig_joints, driven.into(), motion)
    }

    pub(super) fn assemble(
        skeleton: &Arc<Skeleton>,
        rig_joints: Arc<[Option<u32>]>,
        driven: Arc<[[u16; 3]]>,
        motion: Motion,
    ) -> Self {
        let channels: u32 = driven.as_flattened().iter().map(|lanes| lanes.count_ones()).sum();
        let drives_all = channels as usize == Channel::ALL.len() * skeleton.joint_count();
        let (rig_paths, skeleton) = (skeleton.paths.clone(), Arc::downgrade(skeleton));
        Self { skeleton, rig_paths, rig_joints, driven, drives_all, motion }
    }

    /// The rig joint that a clip joint matched, if any.
    pub fn rig_joint(&self, clip_joint: usize) -> Option<usize> {
        self.rig_joints.get(clip_joint).copied().flatten().map(|joint| joint as usize)
    }

    /// The clip joints whose paths the rig lacks.
    pub fn unmatched_clip_joints(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.rig_joints.len()).filter(|&joint| self.rig_joints[joint].is_none())
    }

    /// Whether no clip joint found a match.
    pub fn matches_nothing(&self) -> bool {
        self.rig_joints.iter().all(Option::is_none)
    }

    /// The rig joints for which the clip has no keys at all. They stay at rest.
    pub fn undriven_rig_joints(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.rig_paths.len())
            .filter(|&joint| Channel::ALL.iter().all(|&channel| !self.drives(joint, channel)))
    }

    /// Whether all that moves is packed for the SIMD sampler, rather than exact.
    pub fn is_packed(&self) -> bool {
        self.motion.raw.is_empty()
    }

    /// The memory that sampling reads, in bytes. It includes a rest pose, which the clips of a package share.
    pub fn key_bytes(&self) -> usize {
        self.motion.bytes()
    }

    pub(super) fn drives_a_joint(&self) -> bool {
        self.driven.as_flattened().iter().any(|&lanes| lanes != 0)
    }

    pub(super) fn skeleton_is_alive(&self) -> bool {
        self.skeleton.strong_count() > 0
    }

    #[inline]
    pub(crate) fn was_made_for(&self, skeleton: &Skeleton) -> bool {
        std::ptr::eq(self.skeleton.as_ptr(), skeleton)
    }

    #[inline]
    pub(crate) fn fits(&self, skeleton: &Skeleton) -> bool {
        self.was_made_for(skeleton) || self.rig_paths == skeleton.paths
    }

    /// Whether sampling gives this skeleton's complete pose, so that [`Binding::fill_undriven`] has no work.
    #[inline]
    pub(crate) fn is_whole_on(&self, skeleton: &Skeleton) -> bool {
        self.drives_all || self.was_made_for(skeleton)
    }

    /// For a skeleton other than the binding's own, puts its rest pose into the channels that the clip
    /// leaves alone, in sampled groups from `first` on.
    #[inline]
    pub(crate) fn fill_undriven(&self, skeleton: &Skeleton, first: usize, sampled: &mut [JointGroup]) {
        if self.is_whole_on(skeleton) {
            return;
        }
        for ((sampled, rest), driven) in
            sampled.iter_mut().zip(&skeleton.rest_groups[first..]).zip(&self.driven[first..])
        {
            for channel in Channel::ALL {
                sampled.copy_lanes(rest, channel, !driven[channel as usize]);
            }
        }
    }

    pub(crate) fn drives(&self, joint: usize, channel: Channel) -> bool {
        self.driven[joint / LANES][channel as usize] >> (joint % LANES) & 1 != 0
    }

    /// The keys that this binding plays, by clip joint, for binding them to another skeleton.
    pub(super) fn clip_tracks(&self, duration: f64) -> Vec<Track> {
        let mut moving = vec![[None, None, None]; self.rig_paths.len()];
        for track in self.motion.packed.unpack(duration).into_iter().chain(self.motion.raw.iter().cloned()) {
            moving[track.joint][track.channel as usize] = Some(track.keys);
        }
        let mut tracks = Vec::new();
        for clip_joint in 0..self.rig_joints.len() {
            let Some(joint) = self.rig_joint(clip_joint) else { continue };
            for channel in Channel::ALL.into_iter().filter(|&channel| self.drives(joint, channel)) {
                let constant = || Timeline::constant(self.motion.packed.constant_value(joint, channel));
                let keys = moving[joint][channel as usize].take().unwrap_or_else(constant);
                tracks.push(Track { joint: clip_joint, channel, keys });
            }
        }
        tracks
    }
}
