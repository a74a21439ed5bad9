//! Collects like characters until they fill a register, and then writes their palettes.
//!
//! A bucket holds characters of one rig and joint set: either their poses, or, where all play the same clips,
//! only their times, from which the kernel does everything with characters in the lanes.

use super::character::PlayingClips;
use super::{JointSet, Palettes};
use crate::asset::{Binding, Rig};
use crate::error::Result;
use crate::kernel::batch::{LaneBatch, LaneScratch, Played, Poses, WIDEST};
use crate::kernel::{Kernels, MatrixScratch, RotationBlend, Sample};
use crate::math::{JointGroup, LANES};
use crate::memory;
use crate::sort;
use arrayvec::ArrayVec;
use std::sync::Arc;

/// So many kinds of character may take turns in a batch and still share registers.
const BUCKETS: usize = 6;
/// Registers' worth of poses that can wait.
const WAITING: usize = 3;

/// What characters must have in common to share a register.
#[derive(Clone, Debug)]
struct BucketKey {
    rig: Arc<Rig>,
    joints: Option<Arc<JointSet>>,
}

impl BucketKey {
    #[inline(always)]
    fn is(&self, rig: &Rig, joints: Option<&Arc<JointSet>>) -> bool {
        Arc::ptr_eq(&self.rig.skin_binds, &rig.skin_binds)
            && self.joints.as_ref().map(Arc::as_ptr) == joints.map(Arc::as_ptr)
    }
}

#[derive(Debug, Default)]
struct PoseBucket {
    kind: Option<BucketKey>,
    /// Each character's place in the range, and the slot of its pose.
    waiting: ArrayVec<(u32, u8), WIDEST>,
}

#[derive(Debug, Default)]
struct ClipBucket {
    kind: Option<(BucketKey, Arc<Binding>, Option<Arc<Binding>>)>,
    places: ArrayVec<u32, WIDEST>,
    times: [[f64; WIDEST]; 2],
    weights: [f32; WIDEST],
}

/// Where and how a range's palettes are written.
#[derive(Debug)]
pub(super) struct PaletteSink<'a> {
    pub(super) palettes: Palettes<'a>,
    pub(super) streams: bool,
}

#[derive(Debug)]
pub(super) struct LaneBuckets {
    kernels: Kernels,
    width: usize,
    posed: [PoseBucket; BUCKETS],
    played: [ClipBucket; BUCKETS],
    /// The clips of the last character that found no bucket for them, by address.
    last_refused: [usize; 2],
    /// The last is used next, so that the same few stay in cache.
    free_slots: ArrayVec<u8, { WAITING * WIDEST }>,
    poses: Box<[JointGroup]>,
    groups_in_slot: usize,
    lanes: LaneScratch,
    single: MatrixScratch,
    /// A matrix for each joint, which constraint stacks borrow too.
    pub(super) matrices: Box<[[f32; 16]]>,
}

impl LaneBuckets {
    pub(super) fn new(kernels: Kernels, joints: usize) -> Result<Self> {
        // An odd number keeps the slots from meeting in the same sets of the cache.
        let (groups_in_slot, width) = (joints.div_ceil(LANES) | 1, kernels.width());
        Ok(Self {
            kernels,
            width,
            posed: Default::default(),
            played: Default::default(),
            last_refused: [0; 2],
            free_slots: (0..(WAITING * width) as u8).rev().collect(),
            poses: memory::filled(WAITING * width * groups_in_slot, || JointGroup::IDENTITY)?,
            groups_in_slot,
            lanes: LaneScratch::new(joints)?,
            single: MatrixScratch::new(kernels, joints),
            matrices: memory::filled(joints, || [0.0; 16])?,
        })
    }

    /// A register costs the same however full it is, and this is where that equals taking characters singly.
    fn is_worth_lanes(&self, characters: usize) -> bool {
        self.width > 1 && 2 * characters > self.width
    }

    /// Takes a character by its clips and times, unless it is better posed first.
    #[inline(always)]
    pub(super) fn play(
        &mut self,
        rig: &Arc<Rig>,
        joints: Option<&Arc<JointSet>>,
        playing: &PlayingClips,
        place: usize,
        sink: &mut PaletteSink,
    ) -> bool {
        let is_like = |(kind, from, to): &(BucketKey, _, Option<_>)| {
            Arc::ptr_eq(from, playing.from)
                && to.as_ref().map(Arc::as_ptr) == playing.to.map(Arc::as_ptr)
                && kind.is(rig, joints)
        };
        let found = self.played.iter().position(|bucket| bucket.kind.as_ref().is_some_and(is_like));
        let Some(index) = found.or_else(|| self.open_played(rig, joints, playing, sink)) else {
            return false;
        };
        let bucket = &mut self.played[index];
        let lane = bucket.places.len();
        (bucket.times[0][lane], bucket.times[1][lane], bucket.weights[lane]) =
            (playing.times[0], playing.times[1], playing.weight);
        bucket.places.push(place as u32);
        if bucket.places.len() == self.width {
            self.flush_played(index, sink);
        }
        true
    }

    /// Clips get a bucket that is empty, or another's when they come twice in a row.
    fn open_played(
        &mut self,
        rig: &Arc<Rig>,
        joints: Option<&Arc<JointSet>>,
        playing: &PlayingClips,
        sink: &mut PaletteSink,
    ) -> Option<usize> {
        let need = |&bucket: &usize| (self.played[bucket].places.len(), self.played[bucket].kind.is_some());
        let bucket = (0..BUCKETS).min_by_key(need).filter(|_| self.width > 1)?;
        let clips = [playing.from, playing.to.unwrap_or(playing.from)];
        let addresses = clips.map(|clip| Arc::as_ptr(clip).addr());
        let is_repeat = std::mem::replace(&mut self.last_refused, addresses) == addresses;
        let has_room = is_repeat || self.played[bucket].places.is_empty();
        if !has_room || !clips.iter().all(|clip| clip.is_packed() && clip.was_made_for(rig.skeleton())) {
            return None;
        }
        self.flush_played(bucket, sink);
        let kind = BucketKey { rig: rig.clone(), joints: joints.cloned() };
        self.played[bucket].kind = Some((kind, playing.from.clone(), playing.to.cloned()));
        Some(bucket)
    }

    fn flush_played(&mut self, bucket: usize, sink: &mut PaletteSink) {
        let is_worth_lanes = self.is_worth_lanes(self.played[bucket].places.len());
        let ClipBucket { kind: Some((kind, from, to)), places, times, weights } = &mut self.played[bucket]
        else {
            return;
        };
        if is_worth_lanes {
            for spare in places.len()..self.width {
                (times[0][spare], times[1][spare], weights[spare]) = (times[0][0], times[1][0], weights[0]);
            }
            let poses = Poses::Played(Played { from, to: to.as_deref(), times, weights });
            return write_lane_batch(self.kernels, kind, poses, places.drain(..), sink, &mut self.lanes);
        }
        let ClipBucket { kind, places, times, weights } = std::mem::take(&mut self.played[bucket]);
        let Some((BucketKey { rig, joints }, from, to)) = kind else { return };
        for (lane, &place) in places.iter().enumerate() {
            let (bucket, kernels) = (self.find(&rig, joints.as_ref(), sink), self.kernels);
            let sample =
                |binding, clip: usize| Sample { skeleton: rig.skeleton(), binding, time: times[clip][lane] };
            match &to {
                Some(to) => kernels.blend(
                    [sample(&from, 0), sample(to, 1)],
                    weights[lane],
                    RotationBlend::Nlerp,
                    self.next(bucket).1,
                ),
                None => kernels.sample(sample(&from, 0), self.next(bucket).1),
            }
            self.add(bucket, place as usize, sink);
        }
    }

    /// The bucket for a kind of pose, with room for one more.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        rig: &Arc<Rig>,
        joints: Option<&Arc<JointSet>>,
        sink: &mut PaletteSink,
    ) -> usize {
        if self.free_slots.is_empty() {
            let fullest = (0..BUCKETS).max_by_key(|&bucket| self.posed[bucket].waiting.len());
            self.flush_posed(fullest.unwrap_or(0), sink);
        }
        let found = self
            .posed
            .iter()
            .position(|bucket| bucket.kind.as_ref().is_some_and(|kind| kind.is(rig, joints)));
        found
            .unwrap_or_else(|| self.open_posed(BucketKey { rig: rig.clone(), joints: joints.cloned() }, sink))
    }

    #[cold]
    fn open_posed(&mut self, kind: BucketKey, sink: &mut PaletteSink) -> usize {
        let need = |&bucket: &usize| (self.posed[bucket].waiting.len(), self.posed[bucket].kind.is_some());
        let bucket = (0..BUCKETS).min_by_key(need).unwrap_or(0);
        self.flush_posed(bucket, sink);
        self.posed[bucket].kind = Some(kind);
        bucket
    }

    /// The bucket's rig, and where the pose of its next character goes.
    #[inline(always)]
    pub(super) fn next(&mut self, bucket: usize) -> (&Rig, &mut [JointGroup]) {
        let rig = &self.posed[bucket].kind.as_ref().expect("the bucket was found").rig;
        let slot = usize::from(*self.free_slots.last().expect("finding a bucket frees a slot"));
        (rig, &mut self.poses[slot * self.groups_in_slot..][..rig.skeleton().rest_groups.len()])
    }

    /// Adds the character whose pose was put where [`LaneBuckets::next`] said.
    #[inline(always)]
    pub(super) fn add(&mut self, bucket: usize, place: usize, sink: &mut PaletteSink) {
        let waiting = &mut self.posed[bucket].waiting;
        waiting.extend(self.free_slots.pop().map(|slot| (place as u32, slot)));
        if waiting.len() == self.width {
            self.flush_posed(bucket, sink);
        }
    }

    fn flush_posed(&mut self, bucket: usize, sink: &mut PaletteSink) {
        let is_worth_lanes = self.is_worth_lanes(self.posed[bucket].waiting.len());
        let PoseBucket { kind: Some(kind), waiting } = &mut self.posed[bucket] else { return };
        let (skeleton, entry) = (kind.rig.skeleton(), sink.palettes.entry);
        let pose =
            |slot: u8| &self.poses[usize::from(slot) * self.groups_in_slot..][..skeleton.rest_groups.len()];
        sort::insertion_by(waiting, Ord::cmp);
        if is_worth_lanes {
            let poses = std::array::from_fn(|lane| pose(waiting.get(lane).unwrap_or(&waiting[0]).1));
            let places = waiting.iter().map(|&(place, _)| place);
            write_lane_batch(self.kernels, kind, Poses::Posed(&poses), places, sink, &mut self.lanes);
        } else {
            for &(place, slot) in waiting.iter() {
                let palette = sink.palettes.of(place as usize, skeleton.joint_count());
                let whole = &mut self.matrices.as_flattened_mut()[..palette.len()];
                let out = if kind.joints.is_some() { &mut *whole } else { &mut *palette };
                let (binds, scratch) = (Some(&*kind.rig.skin_binds), &mut self.single);
                match entry {
                    16 => self.kernels.matrices(
                        skeleton,
                        pose(slot),
                        binds,
                        scratch,
                        out.as_chunks_mut::<16>().0,
                    ),
                    _ => self.kernels.matrices(
                        skeleton,
                        pose(slot),
                        binds,
                        scratch,
                        out.as_chunks_mut::<12>().0,
                    ),
                }
                let stand_ins = kind.joints.iter().flat_map(|set| &set.reduction.stand_ins);
                for (&stand_in, out) in stand_ins.zip(palette.chunks_mut(entry)) {
                    out.copy_from_slice(&whole[usize::from(stand_in) * entry..][..entry]);
                }
            }
        }
        self.free_slots.extend(waiting.drain(..).rev().map(|(_, slot)| slot));
    }

    /// Writes the palettes that are still owed, and lets go of all rigs and clips.
    pub(super) fn close(&mut self, sink: &mut PaletteSink) {
        for bucket in 0..BUCKETS {
            self.flush_played(bucket, sink);
            self.played[bucket].kind = None;
        }
        for bucket in 0..BUCKETS {
            self.flush_posed(bucket, sink);
            self.posed[bucket].kind = None;
        }
    }

    /// Forgets what a range that panicked has left.
    pub(super) fn clear(&mut self) {
        (self.posed, self.played) = Default::default();
        self.free_slots = (0..(WAITING * self.width) as u8).rev().collect();
    }
}

/// `places` rise.
fn write_lane_batch(
    kernels: Kernels,
    kind: &BucketKey,
    poses: Poses,
    places: impl Iterator<Item = u32>,
    sink: &mut PaletteSink,
    scratch: &mut LaneScratch,
) {
    let (floats, streams) = (sink.palettes.entry, sink.streams);
    let mut palettes: ArrayVec<_, WIDEST> = sink.palettes.of_each(places).collect();
    let (rig, reduction) = (&*kind.rig, kind.joints.as_ref().map(|set| &set.reduction));
    kernels.palettes(LaneBatch { rig, reduction, poses, palettes: &mut palettes, floats, streams }, scratch);
}
