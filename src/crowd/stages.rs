//! Takes one lane group through the pose, solve and palette stages, while its poses are in cache.

use super::lane_buckets::{Bucket, BucketKey, MOST_OPS, Member, Slots};
use super::palettes::PaletteSink;
use super::worker::Failure;
use super::{Actor, Character, Job};
use crate::error::{Error, Result};
use crate::kernel::batch::{LaneClip, LaneGroup, LanePalettes, LanePose, LaneWeights, WIDEST};
use crate::kernel::{Kernels, MatrixScratch};
use crate::math::JointGroup;
use crate::memory;
use crate::pose::ops::Op;
use crate::pose::{LayerMode, Mask};
use crate::sort;
use arrayvec::ArrayVec;

/// The scratch memory of the stages after the tick.
#[derive(Debug)]
pub(super) struct StageScratch {
    kernels: Kernels,
    /// `None` at the plain level.
    lanes: Option<LaneGroup>,
    single: MatrixScratch,
    /// A matrix for each joint, which constraint stacks borrow too.
    pub(super) matrices: Box<[[f32; 16]]>,
}

impl StageScratch {
    pub(super) fn new(kernels: Kernels, joints: usize) -> Result<Self> {
        Ok(Self {
            kernels,
            lanes: LaneGroup::new(kernels, joints)?,
            single: MatrixScratch::new(kernels, joints),
            matrices: memory::filled(joints, || [0.0; 16])?,
        })
    }

    pub(super) fn release_clips(&mut self) {
        self.lanes.iter_mut().for_each(LaneGroup::release_clips);
    }

    /// The palette stage for one character.
    fn write_palette(&mut self, key: &BucketKey, pose: &[JointGroup], place: u32, sink: &mut PaletteSink) {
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
        let worker = &mut *self.worker;
        let (bucket, slots) = (&mut worker.buckets.buckets[at], &worker.buckets.slots);
        let StageScratch { lanes: Some(lanes), matrices, .. } = &mut worker.scratch else { return };
        pose_stage(bucket, slots, lanes);
        let Bucket { key: Some(key), members, .. } = &*bucket else { return };

        // The solve stage. Each stack is solved alone, in its character's own pose.
        let mut failed = ArrayVec::<_, WIDEST>::new();
        for (lane, member) in members.iter().enumerate().filter(|_| key.solve_shape != 0) {
            let posed = member.slot.filter(|_| key.list.is_none()).map(|slot| slots.get(slot, &key.rig));
            let outcome = self.actors[member.place as usize].lend(|mut character| {
                solve_lane(&mut character, member.seconds, posed, &mut lanes.pose, lane, matrices)
            });
            failed.extend(outcome.err().map(|error| (member.place, error)));
        }

        palette_stage(key, members, &failed, lanes, &mut self.sink);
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
        for Member { place, slot, seconds } in self.worker.buckets.buckets[at].members.clone() {
            let (buckets, scratch) = (&self.worker.buckets, &mut self.worker.scratch);
            let (Some(key), Some(slot)) = (&buckets.buckets[at].key, slot) else { continue };
            let posed = buckets.slots.get(slot, &key.rig);
            if key.solve_shape == 0 {
                scratch.write_palette(key, posed, place, &mut self.sink);
                continue;
            }
            let outcome = self.actors[place as usize].lend(|mut character| {
                character.evaluate_pose(
                    Some(&|out| out.copy_from_slice(posed)),
                    seconds,
                    &mut scratch.matrices,
                )?;
                let solved = character.pose.as_ref().map_or(posed, |pose| pose.groups());
                scratch.write_palette(key, solved, place, &mut self.sink);
                Ok(())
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
    if list.inertial_factors().is_some() {
        lanes.add_offsets(&in_slots(members));
    }
}

/// Copies a lane to its character's own pose, solves the stack there, and copies the corrected joints back.
/// `posed` is the same pose as the lane's, where it is at hand.
fn solve_lane(
    character: &mut Character,
    seconds: f64,
    posed: Option<&[JointGroup]>,
    lanes: &mut LanePose,
    lane: usize,
    scratch: &mut [[f32; 16]],
) -> Result<()> {
    let write = |out: &mut [JointGroup]| match posed {
        Some(posed) => out.copy_from_slice(posed),
        None => lanes.copy_lane(lane, out),
    };
    character.evaluate_pose(Some(&write), seconds, scratch)?;
    let Some(pose) = &character.pose else { return Ok(()) };
    for joint in pose.corrections().iter().map(|correction| correction.joint()) {
        lanes.set_lane(lane, joint, &pose.local(joint));
    }
    Ok(())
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
