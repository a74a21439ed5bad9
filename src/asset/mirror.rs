//! Mirrors motion by a table of joint pairs.
//!
//! What is mirrored is each joint's change from rest, so the joints' own axes may point any way.

use super::clip::{Clip, ClipMetadata};
use super::metadata::ClipNotes;
use super::rig::Rig;
use super::skeleton::Skeleton;
use super::track::{Timeline, Track};
use crate::error::{Error, Result, require, require_index};
use crate::math::{JointGroup, LANES, Transform, affine, quat, rotation};
use glam::{Affine3A, Mat3, Quat, Vec3};
use std::sync::Arc;

/// How one joint's transform follows from its partner's.
#[derive(Clone, Copy, Debug)]
struct Reflection {
    partner: usize,
    /// From the space of the partner's parent, through the mirror, to that of this joint's parent.
    shift: Affine3A,
    /// The partner's rotation goes between these.
    turns: [Quat; 2],
    /// For each axis, the partner's that it mirrors.
    scale_axes: [usize; 3],
}

/// Which joint mirrors which. Immutable, and shared by all characters of its rig.
#[derive(Debug)]
pub struct Mirror {
    skeleton: Arc<Skeleton>,
    normal: Vec3,
    joints: Box<[Reflection]>,
}

impl Mirror {
    /// A joint in no pair mirrors itself, or stays as it is if it hangs from one side.
    /// `normal` points from one side of the character to the other,
    /// after the rig's placement: +X for one that faces along Z. The rest pose should be symmetric.
    pub fn new(rig: &Rig, pairs: &[(usize, usize)], normal: Vec3) -> Result<Arc<Self>> {
        let skeleton = rig.skeleton();
        let what = "the mirror's normal";
        let normal =
            normal.try_normalize().ok_or(Error::InvalidArgument { what, expected: "a direction" })?;
        let partners = partners(skeleton, pairs)?;
        let mut model = Vec::new();
        skeleton.model_pose(&skeleton.rest_groups, &mut model);
        let parent_frame = |joint: usize| {
            let parent = skeleton.parent(joint).map_or(Affine3A::IDENTITY, |parent| model[parent]);
            affine::mul(&rig.placement(), &parent)
        };
        let [x, y, z] = Vec3::AXES.map(|axis| axis - normal * (2.0 * normal.dot(axis)));
        let mirror = Affine3A::from_mat3(Mat3::from_cols(x, y, z));
        let reflect = |(joint, &partner): (usize, &usize)| {
            if partner == joint && skeleton.lineage(joint).any(|above| partners[above] != above) {
                let (shift, turns) = (Affine3A::IDENTITY, [Quat::IDENTITY; 2]);
                return Reflection { partner, shift, turns, scale_axes: [0, 1, 2] };
            }
            // Under a parent of no size nothing shows, so any frame serves.
            let back = affine::invert(&parent_frame(joint)).unwrap_or(Affine3A::IDENTITY);
            let shift = affine::mul(&back, &affine::mul(&mirror, &parent_frame(partner)));
            let (before, rest) = (rotation::of_matrix(&shift), skeleton.rest_pose());
            let from_rest = quat::mul(rest[partner].rotation.conjugate(), before.conjugate());
            let after = quat::normalize(quat::mul(from_rest, rest[joint].rotation));
            let scale_axes = Vec3::AXES.map(|axis| quat::rotate(after, axis).abs().max_position());
            Reflection { partner, shift, turns: [before, after], scale_axes }
        };
        let joints = partners.iter().enumerate().map(reflect).collect();
        Ok(Arc::new(Self { skeleton: skeleton.clone(), normal, joints }))
    }

    /// The pairs of joints whose names differ only in having `left` or `right` at one place.
    pub fn pairs_by_name(skeleton: &Skeleton, left: &str, right: &str) -> Result<Vec<(usize, usize)>> {
        require(!left.is_empty() && left != right, "the names of the two sides", "different, and not empty")?;
        let pair = |joint: usize| {
            let name = skeleton.joint_name(joint)?;
            let swapped = |(at, _): (usize, &str)| [&name[..at], right, &name[at + left.len()..]].concat();
            let partner = name.rmatch_indices(left).find_map(|at| skeleton.find_joint(&swapped(at)).ok())?;
            Some((joint, partner))
        };
        let pairs: Vec<_> = (0..skeleton.joint_count()).filter_map(pair).collect();
        match pairs.is_empty() {
            true => {
                Err(Error::NameNotFound { what: "pair of joints", name: format!("*{left}*' and '*{right}*") })
            }
            false => Ok(pairs),
        }
    }

    /// The joint that mirrors this one, if there is such a joint.
    pub fn partner(&self, joint: usize) -> Option<usize> {
        self.joints.get(joint).map(|reflection| reflection.partner)
    }

    pub(crate) fn require_fit(&self, skeleton: &Skeleton) -> Result<()> {
        self.skeleton.has_same_joints(skeleton).then_some(()).ok_or(Error::WrongRig { what: "mirror" })
    }

    /// A joint's transform, given its partner's.
    fn reflect(&self, joint: usize, source: &Transform) -> Transform {
        let Reflection { partner, shift, turns: [before, after], scale_axes } = self.joints[joint];
        let (rest, source_rest) = (self.skeleton.rest_pose()[joint], self.skeleton.rest_pose()[partner]);
        let moved = affine::vector(&shift, (source.translation - source_rest.translation).into());
        let ratio =
            Vec3::select(source_rest.scale.cmpeq(Vec3::ZERO), Vec3::ONE, source.scale / source_rest.scale);
        Transform {
            translation: rest.translation + Vec3::from(moved),
            rotation: quat::renormalize(quat::mul(quat::mul(before, source.rotation), after)),
            scale: rest.scale * Vec3::from_array(scale_axes.map(|axis| ratio[axis])),
        }
    }

    pub(crate) fn apply(&self, local: &mut [JointGroup]) {
        for (joint, &Reflection { partner, .. }) in self.joints.iter().enumerate() {
            if joint <= partner {
                let [own, other] = [joint, partner].map(|joint| local[joint / LANES].get(joint % LANES));
                local[joint / LANES].set(joint % LANES, &self.reflect(joint, &other));
                local[partner / LANES].set(partner % LANES, &self.reflect(partner, &own));
            }
        }
    }

    fn reflect_track(&self, source: &Track) -> Track {
        let (joint, channel) = (self.joints[source.joint].partner, source.channel);
        let mut group = JointGroup::IDENTITY;
        let reflect = |&value: &[f32; 4]| {
            group.set_channel(0, channel, value);
            group.set(1, &self.reflect(joint, &group.get(0)));
            group.channel(1, channel)
        };
        let values = source.keys.values.iter().map(reflect).collect();
        Track { joint, channel, keys: Timeline { values, ..source.keys.clone() } }
    }
}

fn partners(skeleton: &Skeleton, pairs: &[(usize, usize)]) -> Result<Vec<usize>> {
    let path = |joint| skeleton.joint_path(joint).unwrap_or_default();
    let mut partners: Vec<usize> = (0..skeleton.joint_count()).collect();
    for &(left, right) in pairs {
        for (joint, partner) in [(left, right), (right, left)] {
            require_index(joint, partners.len(), "joint")?;
            if partners[joint] != joint && partners[joint] != partner {
                return Err(Error::InvalidMirror(format!("joint '{}' is in two pairs", path(joint))));
            }
            partners[joint] = partner;
        }
    }
    // A joint without a partner, such as a prop on one hand, may hang from any parent.
    let has_unpaired_parent = |&joint: &usize| {
        let parents = [joint, partners[joint]].map(|joint| skeleton.parent(joint));
        partners[joint] != joint && parents[0].map(|parent| partners[parent]) != parents[1]
    };
    match (0..partners.len()).find(has_unpaired_parent) {
        Some(joint) => Err(Error::InvalidMirror(format!(
            "joints '{}' and '{}' are a pair, but their parents are not",
            path(joint),
            path(partners[joint])
        ))),
        None => Ok(partners),
    }
}

impl Clip {
    /// This clip in a mirror, with its root motion. Its curves, events and markers keep their names.
    pub fn mirrored(&self, mirror: &Mirror) -> Result<Arc<Self>> {
        self.require_kind(false)?;
        let mut tracks = vec![[None, None, None]; mirror.joints.len()];
        for source in self.tracks_on(&mirror.skeleton).iter().flatten().flatten() {
            let track = mirror.reflect_track(&source.without_spline());
            let (joint, channel) = (track.joint, track.channel);
            tracks[joint][channel as usize] = Some(track);
        }
        let root_motion = self.notes().root_motion.as_ref().map(|track| track.mirrored(mirror.normal));
        let notes = ClipNotes { root_motion, ..self.notes().clone() };
        self.rebuilt(
            &mirror.skeleton,
            tracks,
            ClipMetadata { notes: notes.into(), ..self.metadata().clone() },
        )
    }
}
