//! Takes one lane group through the pose, solve and palette stages, while its poses are in cache.

use super::lane_buckets::{Bucket, BucketKey, MOST_OPS, Member, Slots};
use super::palettes::PaletteSink;
use super::stage_group::{Failed, Probes};
use super::worker::Failure;
use super::{Actor, Job};
use crate::asset::Rig;
use crate::constraints::Corrected;
use crate::error::{Error, Result};
use crate::kernel::batch::{LaneClip, LaneGroup, LanePalettes, LaneTable, LaneWeights, WIDEST};
use crate::kernel::{Kernels, MatrixScratch};
use crate::math::{JointGroup, LANES};
use crate::memory;
use crate::pose::ops::Op;
use crate::pose::{LayerMode, Mask, Pose};
use crate::sort;
use arrayvec::ArrayVec;
use std::sync::Arc;

/// The scratch memory of the stages after the tick.
#[derive(Debug)]
pub(super) struct StageScratch {
    kernels: Kernels,
    /// `None` at the plain level.
    pub(super) lanes: Option<LaneGroup>,
    single: MatrixScratch,
    /// A matrix for each joint.
    matrices: Box<[[f32; 16]]>,
    /// Serves a character that has no pose, when its stack is solved alone.
    pub(super) spare: Pose,
    /// What the spare pose has between frames, so that it keeps no rig of the host's alive.
    no_rig: Arc<Rig>,
    pub(super) probes: Box<Probes>,
    /// What the solve of a lane group has changed.
    pub(super) corrected: Box<[Corrected]>,
    pub(super) table: Box<LaneTable>,
}

impl StageScratch {
    pub(super) fn new(kernels: Kernels, joints: usize) -> Result<Self> {
        let spare = Pose::spare(kernels, joints)?;
        Ok(Self {
            kernels,
            no_rig: spare.rig().clone(),
            spare,
            probes: Box::default(),
            corrected: memory::filled(joints.div_ceil(LANES), Corrected::default)?,
            table: Box::default(),
            lanes: LaneGroup::new(kernels, joints)?,
            single: MatrixScratch::new(kernels, joints),
            matrices: memory::filled(joints, || [0.0; 16])?,
        })
    }

    /// Lets go of the frame's rigs and clips.
    pub(super) fn release_assets(&mut self) {
        self.lanes.iter_mut().for_each(LaneGroup::release_clips);
        self.spare.reuse_for(&self.no_rig, 0);
    }

    /// The palette stage for one character, with `pose` or else the spare one.
    fn write_palette(
        &mut self,
        key: &BucketKey,
        pose: Option<&[JointGroup]>,
        place: u32,
        sink: &mut PaletteSink,
    ) {
        let pose = pose.unwrap_or(self.spare.groups());
        let (skeleton, entry) = (key.rig.skeleton(), sink.palettes.entry);
        let palette = sink.palettes.of(place as usize, skeleton.joint_count());
        let whole = &mut self.matrices.as_flattened_mut()[..palette.len()];
        let out = if key.joints.is_some() { &mut *whole } else { &mut *palette };
        let (binds, scratch) = (Some(&*key.rig.skin_binds), &mut self.single);
        match entry {
            16 => self.kernels.matrices(skeleton, pose, binds, scratch, out.as_chunks_mut::<16>().0),
            _ => self.kernels.matrices(skeleton, pose, binds, scratch, out.as_chunks_mut::<12>().0),
        }
        let stand_ins = key.joints.iter().flat_map(|set| &set.reduction.stand_ins);
        for (&stand_in, out) in stand_ins.zip(palette.chunks_mut(entry)) {
            out.copy_from_slice(&whole[usize::from(stand_in) * entry..][..entry]);
        }
    }
}

impl<A: Actor> Job<'_, A> {
    /// Runs the groups that are full, and any that must make room for the next character.
    #[inline(always)]
    pub(super) fn run_due_groups(&mut self) {
        while let Some(bucket) = self.worker.buckets.due() {
            self.run_bucket(bucket);
        }
    }

    pub(super) fn run_remaining_groups(&mut self) {
        while let Some(bucket) = self.worker.buckets.remaining() {
            self.run_bucket(bucket);
        }
    }

    fn run_bucket(&mut self, at: usize) {
        let buckets = &self.worker.buckets;
        let Bucket { key, members, .. } = &buckets.buckets[at];
        // A register costs the same however full it is, and this is where that equals taking characters singly.
        if buckets.width > 1 && 2 * members.len() > buckets.width {
            self.run_lane_group(at);
        } else if key.as_ref().is_some_and(|key| key.list.is_some()) {
            return self.pose_singly(at);
        } else {
            self.finish_singly(at);
        }
        self.worker.buckets.release(at);
    }

    /// Pose, solve and palette, with a character in each lane.
    fn run_lane_group(&mut self, at: usize) {
        let (buckets, Some(lanes)) = (&mut self.worker.buckets, &mut self.worker.scratch.lanes) else {
            return;
        };
        pose_stage(&mut buckets.buckets[at], &buckets.slots, lanes);
        let is_solved = buckets.buckets[at].key.as_ref().is_some_and(|key| key.solve_shape != 0);
        let failed = if is_solved { self.solve_lane_group(at) } else { Failed::new() };
        if let (Bucket { key: Some(key), members, .. }, Some(lanes)) =
            (&self.worker.buckets.buckets[at], &mut self.worker.scratch.lanes)
        {
            palette_stage(key, members, &failed, lanes, &mut self.sink);
        }
        failed.into_iter().for_each(|(place, error)| self.fail_waiting(place, error));
    }

    /// Moves the members of a bucket with a list to buckets of posed characters, which fill more easily.
    fn pose_singly(&mut self, at: usize) {
        let members = self.worker.buckets.buckets[at].members.clone();
        self.worker.buckets.release(at);
        for Member { place, seconds, .. } in members {
            self.run_due_groups();
            let member = Member::new(place as usize, seconds);
            let outcome = self.actors[place as usize]
                .lend(|mut character| self.worker.pose_alone(&mut character, member));
            outcome.unwrap_or_else(|error| self.fail_waiting(place, error));
        }
        self.run_due_groups();
    }

    /// Solve and palette for posed characters that are too few for a lane group.
    fn finish_singly(&mut self, at: usize) {
        let is_solved = self.worker.buckets.buckets[at].key.as_ref().is_some_and(|key| key.solve_shape != 0);
        for Member { place, slot, seconds } in self.worker.buckets.buckets[at].members.clone() {
            let Some(slot) = slot else { continue };
            let solved = if is_solved {
                self.pose_and_solve_alone(place as usize, seconds, Some((at, slot)))
            } else {
                Ok(())
            };
            let (buckets, scratch) = (&self.worker.buckets, &mut self.worker.scratch);
            let Some(key) = &buckets.buckets[at].key else { continue };
            if !is_solved {
                scratch.write_palette(key, Some(buckets.slots.get(slot, &key.rig)), place, &mut self.sink);
                continue;
            }
            let outcome = solved.and_then(|()| {
                self.actors[place as usize].lend(|character| {
                    scratch.write_palette(
                        key,
                        character.pose.as_deref().map(Pose::groups),
                        place,
                        &mut self.sink,
                    );
                    Ok(())
                })
            });
            outcome.unwrap_or_else(|error| self.fail_waiting(place, error));
        }
    }

    /// Its events have been taken, and it was counted as evaluated.
    #[cold]
    fn fail_waiting(&mut self, place: u32, error: Error) {
        self.worker.report.evaluated -= 1;
        self.worker.fail(&mut self.failures[place as usize], Failure { error, has_advanced: false });
    }
}

/// Leaves the members' local transforms in `lanes.pose`, in the order of their places.
fn pose_stage(bucket: &mut Bucket, slots: &Slots, lanes: &mut LaneGroup) {
    let Bucket { key: Some(key), members, times, weights, .. } = bucket else { return };
    let (skeleton, count) = (key.rig.skeleton(), members.len());
    // A stack may read the joints that a level of detail drops.
    lanes.begin(skeleton, key.joints.as_ref().filter(|_| key.solve_shape == 0).map(|set| &set.reduction));
    // Spare lanes repeat the first.
    let in_slots = |members: &[Member]| -> [_; WIDEST] {
        let slot = |lane| members.get(lane).unwrap_or(&members[0]).slot.expect("each member has a slot");
        std::array::from_fn(|lane| slots.get(slot(lane), &key.rig))
    };
    let Some((ops, tables)) = &key.list else {
        sort::insertion_by(members, |a, b| a.place.cmp(&b.place));
        return lanes.set_each(&in_slots(members));
    };
    for (times, weights) in times.iter_mut().zip(&mut *weights).take(ops.len()) {
        for spare in count..lanes.width() {
            (times[spare], weights[spare]) = (times[0], weights[0]);
        }
    }
    let (list, has_rest) = (tables.list(ops), ops.first() == Some(&Op::Rest));
    if has_rest {
        lanes.set_uniform(&skeleton.rest_groups);
    }
    let mut next = usize::from(has_rest);
    for (samples, layer) in list.inputs() {
        let mut clips = ArrayVec::<_, MOST_OPS>::new();
        for (at, (clip, ..)) in (next..).zip(samples.iter().filter_map(Op::as_sample)) {
            clips.push(LaneClip { binding: &list.clips[clip], times: &times[at], weights: &weights[at] });
        }
        let is_base = next == 0;
        // Two or more samples are followed by their blend, and then comes the layer's operation.
        next += samples.len() + usize::from(samples.len() > 1);
        if is_base {
            lanes.set_blend(&clips);
        } else {
            let weights = LaneWeights { factors: &weights[next], mask: layer.mask.map(Mask::rows) };
            lanes.layer(&clips, weights, layer.mode == LayerMode::Additive);
            next += 1;
        }
    }
    if list.decay_time().is_some() {
        lanes.add_offsets(&in_slots(members));
    }
}

/// Writes the palettes of the members that have not failed.
fn palette_stage(
    key: &BucketKey,
    members: &[Member],
    failed: &[(u32, Error)],
    lanes: &mut LaneGroup,
    sink: &mut PaletteSink,
) {
    let (floats, streams) = (sink.palettes.entry, sink.streams);
    let mut out = LanePalettes { palettes: Default::default(), floats, streams };
    let palettes = sink.palettes.of_each(members.iter().map(|member| member.place));
    for ((out, palette), member) in out.palettes.iter_mut().zip(palettes).zip(members) {
        *out = failed.iter().all(|&(place, _)| place != member.place).then_some(palette);
    }
    lanes.write_palettes(&key.rig, key.joints.as_ref().map(|set| &set.reduction), &mut out);
}
