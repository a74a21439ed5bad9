//! One character's level of detail: how often it is posed, and with which joints.

use super::{JointSet, Motion};
use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result, require};
use crate::kernel::{Kernels, Weights};
use crate::math::JointGroup;
use crate::memory;
use crate::record::{self, Reader, Writer};
use std::sync::Arc;

const FORMAT: [u8; 4] = *b"LSL1";
const BETWEENS: [Between; 3] = [Between::Interpolate, Between::Hold, Between::Leave];

/// The rate's three fields, then `has_poses`, `frame`, `age`, `span` and `unposed_seconds`.
type SavedCounters = (u32, u32, u8, bool, u64, u32, u32, f64);

/// What a character shows in the frames in which it is not evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Between {
    /// It interpolates towards its last evaluated pose, and so lags by one frame less than the interval.
    #[default]
    Interpolate,
    /// Its last evaluated pose is written again.
    Hold,
    /// Its palette and pose are left alone. The cheapest, for a buffer that keeps its contents.
    Leave,
}

/// How often a character is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoseRate {
    /// One frame in this many, from 1 to 65,535.
    pub interval: u32,
    /// Any number. Giving characters consecutive phases staggers their updates, so that every frame has the
    /// same load.
    pub phase: u32,
    /// What the other frames show.
    pub between: Between,
}

impl PoseRate {
    /// One frame in `interval`, interpolated.
    pub const fn every(interval: u32, phase: u32) -> Self {
        Self { interval, phase, between: Between::Interpolate }
    }
}

/// One character's level of detail, and the two poses that it interpolates. Playheads and animators
/// advance in every frame, whatever the level. It does not allocate after creation.
#[derive(Debug)]
pub struct Lod {
    skeleton: Arc<Skeleton>,
    rate: PoseRate,
    joints: Option<Arc<JointSet>>,
    /// The pose shown before the last evaluation, followed by that evaluation's result.
    poses: Box<[JointGroup]>,
    has_poses: bool,
    /// Frames since it was created, which the phase counts from.
    frame: u64,
    /// Frames since the last evaluation, and from that one to the next.
    age: u32,
    span: u32,
    unposed_seconds: f64,
    jumps: [(u32, u32); 2],
}

/// What one frame does with a character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum LodAction {
    /// Evaluate it. The value is the seconds since its last evaluation.
    Evaluate(f64),
    Show,
    Leave,
}

impl Lod {
    /// Full detail, for any rig with the joints of `rig`.
    pub fn new(rig: &Rig) -> Result<Self> {
        Ok(Self {
            skeleton: rig.skeleton().clone(),
            rate: PoseRate::every(1, 0),
            joints: None,
            poses: memory::filled(2 * rig.skeleton().rest_groups.len(), || JointGroup::IDENTITY)?,
            has_poses: false,
            frame: 0,
            age: 0,
            span: 1,
            unposed_seconds: 0.0,
            jumps: Default::default(),
        })
    }

    /// How often it is evaluated.
    pub fn rate(&self) -> PoseRate {
        self.rate
    }

    /// Sets the rate. It may be called in any frame: interpolation continues from the pose last shown.
    pub fn set_rate(&mut self, rate: PoseRate) -> Result<()> {
        require((1..=65_535).contains(&rate.interval), "the pose interval", "from 1 to 65,535")?;
        self.has_poses &= rate.between == self.rate.between;
        self.rate = rate;
        Ok(())
    }

    /// The joints that it keeps; `None` for all.
    #[inline]
    pub fn joints(&self) -> Option<&Arc<JointSet>> {
        self.joints.as_ref()
    }

    /// Sets the joints that it keeps; `None` for all.
    pub fn set_joints(&mut self, joints: Option<Arc<JointSet>>) -> Result<()> {
        if joints.as_ref().is_some_and(|set| !set.skeleton.has_same_joints(&self.skeleton)) {
            return Err(Error::WrongRig { what: "joint set" });
        }
        self.joints = joints;
        Ok(())
    }

    /// Makes the next frame evaluate the character and show the result without interpolation, as after a cut.
    /// Seeking a playhead or an animator does this automatically.
    pub fn reset(&mut self) {
        self.has_poses = false;
    }

    /// Whether the last frame evaluated the character.
    pub fn was_evaluated(&self) -> bool {
        self.frame > 0 && self.age == 0
    }

    /// The most bytes that [`Lod::save_state`] writes.
    pub fn largest_state_size(&self) -> usize {
        record::largest_size::<([u8; 4], u64, SavedCounters, u32)>() + size_of_val(&*self.poses)
    }

    /// Saves the rate, the place in its interval and the kept poses, for rollback. The joint set is not saved.
    /// Returns the number of bytes written.
    pub fn save_state(&self, out: &mut [u8]) -> Result<usize> {
        let Self { rate, has_poses, frame, age, span, unposed_seconds, .. } = *self;
        let counters: SavedCounters =
            (rate.interval, rate.phase, rate.between as u8, has_poses, frame, age, span, unposed_seconds);
        Writer::save(out, |writer| {
            writer.put(&(FORMAT, self.skeleton.joint_count(), counters));
            self.poses.iter().for_each(|group| writer.put(&group.rows));
        })
    }

    /// Restores a state that this version of Lissom saved from a level of detail with the same joints.
    pub fn restore_state(&mut self, bytes: &[u8]) -> Result<()> {
        Reader::restore(bytes, |reader, is_dry_run| {
            require(reader.take::<[u8; 4]>()? == FORMAT, "the saved state", "that of a level of detail")?;
            if reader.take::<usize>()? != self.skeleton.joint_count() {
                return Err(Error::WrongRig { what: "saved state" });
            }
            let (interval, phase, between, has_poses, frame, age, span, seconds): SavedCounters =
                reader.take()?;
            let between = *BETWEENS.get(usize::from(between)).ok_or(Reader::DAMAGED)?;
            if !((1..=65_535).contains(&interval) && age < span && frame < 1 << 62 && seconds >= 0.0) {
                return Err(Reader::DAMAGED);
            }
            for group in &mut self.poses {
                let rows = reader.take()?;
                if !is_dry_run {
                    group.rows = rows;
                }
            }
            if !is_dry_run {
                (self.rate, self.has_poses, self.frame) =
                    (PoseRate { interval, phase, between }, has_poses, frame);
                (self.age, self.span, self.unposed_seconds) = (age, span, seconds);
            }
            Ok(())
        })
    }

    #[inline]
    pub(super) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Starts a frame. With `must_evaluate`, the character is evaluated and shown without interpolation.
    pub(super) fn start_frame(&mut self, motion: &Motion, seconds: f64, must_evaluate: bool) -> LodAction {
        let jumps = match motion {
            Motion::Clip(playhead) => [playhead.jumps(); 2],
            Motion::Blend(from, to, _) => [from.jumps(), to.jumps()],
            _ => Default::default(),
        };
        let is_jump = |now: &(u32, u32)| self.jumps.iter().any(|last| last.0 == now.0 && last != now);
        let has_cut =
            jumps.iter().any(is_jump) || matches!(motion, Motion::Animator(animator) if animator.has_cut());
        self.has_poses &= !has_cut && !must_evaluate;
        let interval = u64::from(self.rate.interval);
        let place = (self.frame + u64::from(self.rate.phase)) % interval;
        (self.jumps, self.frame) = (jumps, self.frame + 1);
        self.unposed_seconds += seconds.abs();
        if place != 0 && self.has_poses && self.age + 1 < self.span {
            self.age += 1;
            return if self.rate.between == Between::Leave { LodAction::Leave } else { LodAction::Show };
        }
        LodAction::Evaluate(std::mem::take(&mut self.unposed_seconds))
    }

    /// Stores a newly evaluated pose, and returns whether an interpolated pose should be shown instead.
    pub(super) fn keep(&mut self, kernels: Kernels, pose: &[JointGroup]) -> bool {
        let interval = u64::from(self.rate.interval);
        let span = (interval - (self.frame - 1 + u64::from(self.rate.phase)) % interval) as u32;
        let interpolates = self.rate.between == Between::Interpolate && self.has_poses && span > 1;
        let (fraction, (from, to)) =
            (self.fraction(), self.poses.split_at_mut(self.skeleton.rest_groups.len()));
        if interpolates && fraction < 1.0 {
            kernels.overlay(to, Weights { factor: fraction, mask: None }, from);
        } else if interpolates {
            from.copy_from_slice(to);
        } else if self.rate.between == Between::Interpolate && span > 1 {
            from.copy_from_slice(pose);
        }
        // At the full rate nothing is kept, so the first frame at a lower one starts afresh.
        self.has_poses = interval > 1;
        if self.has_poses && self.rate.between != Between::Leave {
            to.copy_from_slice(pose);
        }
        (self.age, self.span) = (0, span);
        interpolates
    }

    fn fraction(&self) -> f32 {
        (self.age + 1) as f32 / self.span as f32
    }

    pub(super) fn show(&self, kernels: Kernels, out: &mut [JointGroup]) {
        let ((from, to), factor) = (self.poses.split_at(out.len()), self.fraction());
        if self.rate.between == Between::Interpolate && factor < 1.0 {
            out.copy_from_slice(from);
            kernels.overlay(to, Weights { factor, mask: None }, out);
        } else {
            out.copy_from_slice(to);
        }
    }
}
