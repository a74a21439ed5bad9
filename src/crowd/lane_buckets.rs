//! Sorts ticked characters into lane groups.
//!
//! A bucket collects characters of one rig, joint set and kind of stack until they fill a register. Where they
//! also have the same operations on the same clips, it keeps only their times and weights, and the pose stage
//! runs with characters in the lanes. Any other character is posed alone, and its pose waits in a slot.

use super::pose_inputs::{PoseInputs, Tables, op_code};
use super::{Character, JointSet};
use crate::asset::Rig;
use crate::error::Result;
use crate::kernel::Kernels;
use crate::kernel::batch::WIDEST;
use crate::math::{JointGroup, LANES};
use crate::memory;
use crate::pose::ops::Op;
use arrayvec::ArrayVec;
use std::sync::Arc;

/// One is always empty when a character arrives, because running a group needs the other characters' objects.
const BUCKETS: usize = u16::BITS as usize;
/// Registers' worth of poses that can wait.
const WAITING: usize = 3;
/// A character with a longer list is posed alone.
pub(super) const MOST_OPS: usize = 24;
/// How many lists that found no bucket are remembered.
const MISSES: usize = 32;

/// What the characters of a lane group have in common, whatever they play.
#[derive(Clone, Copy)]
pub(super) struct LaneTraits<'a> {
    pub(super) rig: &'a Arc<Rig>,
    pub(super) joints: Option<&'a Arc<JointSet>>,
    /// From [`Character::solve_shape`], or zero if they skip the solve stage.
    pub(super) solve_shape: u64,
}

impl<'a> LaneTraits<'a> {
    #[inline(always)]
    pub(super) fn of(character: &'a Character, solve_shape: u64) -> Result<Self> {
        let joints = character.lod.as_ref().and_then(|lod| lod.joints());
        Ok(Self { rig: character.shown_rig()?, joints, solve_shape })
    }

    #[inline(always)]
    fn identity(self, tables: [usize; 2]) -> Identity {
        let (binds, joints) =
            (Arc::as_ptr(&self.rig.skin_binds), self.joints.map_or(0, |set| Arc::as_ptr(set).addr()));
        [binds.addr() as u64, joints as u64, self.solve_shape, tables[0] as u64, tables[1] as u64]
    }
}

/// The traits and the list's tables, by address. The bucket keeps those objects alive.
type Identity = [u64; 5];

#[derive(Debug)]
pub(super) struct BucketKey {
    identity: Identity,
    /// The [`op_code`]s of the list.
    codes: ArrayVec<u32, MOST_OPS>,
    pub(super) rig: Arc<Rig>,
    pub(super) joints: Option<Arc<JointSet>>,
    pub(super) solve_shape: u64,
    /// The first member's list, or `None` if the members are already posed.
    pub(super) list: Option<(ArrayVec<Op, MOST_OPS>, Tables)>,
}

/// A character that waits for its lane group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    /// In the range.
    pub(super) place: u32,
    /// Holds its pose, or in a bucket with a list its inertialization offsets.
    pub(super) slot: Option<u8>,
    /// Since its last evaluation.
    pub(super) seconds: f64,
}

impl Member {
    #[inline(always)]
    pub(super) fn new(place: usize, seconds: f64) -> Self {
        Self { place: place as u32, slot: None, seconds }
    }
}

#[derive(Debug, Default)]
pub(super) struct Bucket {
    pub(super) key: Option<BucketKey>,
    /// By lane.
    pub(super) members: ArrayVec<Member, WIDEST>,
    /// For each operation of the list, by lane.
    pub(super) times: [[f64; WIDEST]; MOST_OPS],
    pub(super) weights: [[f32; WIDEST]; MOST_OPS],
    /// The place of the last character that joined.
    last_place: u32,
}

impl Bucket {
    #[inline(always)]
    fn has_key(&self, identity: &Identity, ops: &[Op]) -> bool {
        let Some(key) = &self.key else { return false };
        key.identity.iter().zip(identity).all(|(ours, theirs)| ours == theirs)
            && key.codes.len() == ops.len()
            && key.codes.iter().zip(ops).all(|(&code, op)| code == op_code(op))
    }
}

/// The poses that wait.
#[derive(Debug)]
pub(super) struct Slots {
    poses: Box<[JointGroup]>,
    groups_in_slot: usize,
    /// The last is used next, so that the same few stay in cache.
    free: ArrayVec<u8, { WAITING * WIDEST }>,
}

impl Slots {
    #[inline(always)]
    pub(super) fn get(&self, slot: u8, rig: &Rig) -> &[JointGroup] {
        &self.poses[usize::from(slot) * self.groups_in_slot..][..rig.skeleton().rest_groups.len()]
    }

    #[inline(always)]
    fn next(&mut self, rig: &Rig) -> &mut [JointGroup] {
        let slot = usize::from(*self.free.last().expect("a slot is free when a character arrives"));
        &mut self.poses[slot * self.groups_in_slot..][..rig.skeleton().rest_groups.len()]
    }
}

#[derive(Debug)]
pub(super) struct LaneBuckets {
    kernels: Kernels,
    pub(super) width: usize,
    pub(super) buckets: Box<[Bucket]>,
    pub(super) slots: Slots,
    /// Of each bucket's key. Addresses go into them, so they decide only speed and never a result.
    hashes: [u32; BUCKETS],
    misses: [u32; MISSES],
    /// The last bucket without a list that was found, and the last with one.
    recent: [usize; 2],
    /// A bit for each bucket that has members, and for each that is full.
    occupied: u16,
    full: u16,
}

impl LaneBuckets {
    pub(super) fn new(kernels: Kernels, joints: usize) -> Result<Self> {
        // An odd number keeps the slots from meeting in the same sets of the cache.
        let (groups_in_slot, width) = (joints.div_ceil(LANES) | 1, kernels.width());
        let poses = memory::filled(WAITING * width * groups_in_slot, || JointGroup::IDENTITY)?;
        let mut buckets = Self {
            kernels,
            width,
            buckets: memory::filled(BUCKETS, Bucket::default)?,
            slots: Slots { poses, groups_in_slot, free: ArrayVec::new() },
            hashes: [0; BUCKETS],
            misses: [0; MISSES],
            recent: [0; 2],
            occupied: 0,
            full: 0,
        };
        buckets.clear();
        Ok(buckets)
    }

    /// Lets go of all rigs and clips, and of any characters that a panic has left.
    pub(super) fn clear(&mut self) {
        for bucket in &mut self.buckets {
            bucket.key = None;
            bucket.members.clear();
        }
        self.slots.free = (0..(WAITING * self.width) as u8).rev().collect();
        (self.occupied, self.full) = (0, 0);
    }

    /// The bucket that has a key, or else the key's hash.
    #[inline(always)]
    fn find(&mut self, identity: &Identity, ops: &[Op]) -> Result<usize, u32> {
        let recent = &mut self.recent[usize::from(!ops.is_empty())];
        if !self.buckets[*recent].has_key(identity, ops) {
            let words = identity.iter().copied().chain(ops.iter().map(|op| op_code(op).into()));
            let mixed = words.fold(0, |hash: u64, word| hash.rotate_left(11).wrapping_add(word));
            let hash = (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
            let matches = (0..BUCKETS).fold(0, |bits, at| bits | u16::from(self.hashes[at] == hash) << at);
            *recent =
                JointGroup::lanes(matches).find(|&at| self.buckets[at].has_key(identity, ops)).ok_or(hash)?;
        }
        Ok(*recent)
    }

    #[cold]
    fn open(&mut self, traits: LaneTraits, inputs: Option<&PoseInputs>, hash: u32) -> usize {
        let age = |&at: &usize| (self.buckets[at].key.is_some(), self.buckets[at].last_place);
        let at = JointGroup::lanes(!self.occupied)
            .min_by_key(age)
            .expect("a bucket is empty when a character arrives");
        self.hashes[at] = hash;
        self.buckets[at].key = Some(BucketKey {
            identity: traits.identity(inputs.map_or([0; 2], PoseInputs::tables)),
            codes: inputs.iter().flat_map(|inputs| inputs.ops).map(op_code).collect(),
            rig: traits.rig.clone(),
            joints: traits.joints.cloned(),
            solve_shape: traits.solve_shape,
            list: inputs.map(|inputs| (inputs.ops.iter().copied().collect(), inputs.retain_tables())),
        });
        at
    }

    #[inline(always)]
    fn add(&mut self, at: usize, member: Member) {
        let bucket = &mut self.buckets[at];
        bucket.members.push(member);
        bucket.last_place = member.place;
        self.occupied |= 1 << at;
        self.full |= u16::from(bucket.members.len() == self.width) << at;
    }

    /// Takes a character by its times and weights, and returns false if it is better posed alone.
    #[inline(always)]
    pub(super) fn add_by_list(
        &mut self,
        traits: LaneTraits,
        inputs: &PoseInputs,
        mut member: Member,
    ) -> bool {
        let at = match self.find(&traits.identity(inputs.tables()), inputs.ops) {
            Ok(at) => at,
            Err(hash) => {
                // A list displaces another only if it has come before.
                let is_repeat = std::mem::replace(&mut self.misses[hash as usize % MISSES], hash) == hash;
                let is_welcome = self.width > 1 && (is_repeat || self.occupied.count_zeros() > 2);
                if !is_welcome || inputs.ops.len() > MOST_OPS || !inputs.runs_in_lanes(traits.rig.skeleton())
                {
                    return false;
                }
                self.open(traits, Some(inputs), hash)
            }
        };
        let Bucket { members, times, weights, .. } = &mut self.buckets[at];
        let lane = members.len() % WIDEST;
        for ((op, times), weights) in inputs.ops.iter().zip(times).zip(weights) {
            match *op {
                Op::Sample { time, weight, .. } => (times[lane], weights[lane]) = (time, weight),
                Op::Layer { weight, .. } => weights[lane] = weight,
                Op::Inertialize { time } => {
                    let offsets = inputs.offsets().expect("a list that inertializes has offsets");
                    offsets.write_sum(self.kernels, time, self.slots.next(traits.rig));
                    member.slot = self.slots.free.pop();
                }
                Op::Rest
                | Op::Blend { .. }
                | Op::SetRotations { .. }
                | Op::HostPose { .. }
                | Op::WarpLegs(_) => {}
            }
        }
        self.add(at, member);
        true
    }

    /// The bucket for characters that are posed alone.
    #[inline(always)]
    pub(super) fn find_posed(&mut self, traits: LaneTraits) -> usize {
        self.find(&traits.identity([0; 2]), &[]).unwrap_or_else(|hash| self.open(traits, None, hash))
    }

    /// A bucket's rig, and where the pose of its next character goes.
    #[inline(always)]
    pub(super) fn next_pose(&mut self, at: usize) -> (&Rig, &mut [JointGroup]) {
        let rig = &self.buckets[at].key.as_ref().expect("the bucket was found").rig;
        (rig, self.slots.next(rig))
    }

    /// Adds the character whose pose was put where [`LaneBuckets::next_pose`] said.
    #[inline(always)]
    pub(super) fn add_posed(&mut self, at: usize, member: Member) {
        let slot = self.slots.free.pop();
        self.add(at, Member { slot, ..member });
    }

    /// A bucket that must run before another character arrives.
    #[inline(always)]
    pub(super) fn due(&self) -> Option<usize> {
        if self.full != 0 {
            return Some(self.full.trailing_zeros() as usize);
        }
        (self.occupied == u16::MAX || self.slots.free.is_empty()).then(|| self.best_to_evict()).flatten()
    }

    #[cold]
    fn best_to_evict(&self) -> Option<usize> {
        let occupied = JointGroup::lanes(self.occupied);
        if self.slots.free.is_empty() {
            occupied
                .max_by_key(|&at| self.buckets[at].members.iter().filter_map(|member| member.slot).count())
        } else {
            occupied.min_by_key(|&at| self.buckets[at].last_place)
        }
    }

    /// Any bucket with members. Those with a list come first, because their members may join the others.
    pub(super) fn remaining(&self) -> Option<usize> {
        let is_posed = |&at: &usize| self.buckets[at].key.as_ref().is_some_and(|key| key.list.is_none());
        JointGroup::lanes(self.occupied).min_by_key(is_posed)
    }

    /// Empties a bucket and frees its slots. It keeps its key.
    #[inline(always)]
    pub(super) fn release(&mut self, at: usize) {
        self.slots.free.extend(self.buckets[at].members.drain(..).rev().filter_map(|member| member.slot));
        self.occupied &= !(1 << at);
        self.full &= !(1 << at);
    }
}
