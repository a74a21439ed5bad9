//! Bit-rate search: starts with enough bits in every coordinate, then greedily removes the cheapest bit.

use super::joint_set::JointSet;
use super::plan::{Compressor, Peak, Plan};
use super::segment::{Encoder, STRIDE, Segment};
use crate::asset::layout::{Field, MAX_KEY_BITS};
use crate::asset::motion::Motion;
use crate::asset::packed::Packed;
use crate::math::Channel;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// The initial quantization step, in tolerances.
const FIRST_STEP: f32 = 0.125;
/// The search holds at most this many joints times segments times phases, of about 3 KB each. The segments
/// of a longer clip are a sample, to which it adds those that turn out to break the bound.
const MAX_RESIDENT: usize = 1 << 16;
/// A bit is removed if its cost is within this factor of the lowest. A smaller factor is slower and saves nothing.
const SLACK: f32 = 2.5;
/// How often the limits are tightened for error that lies between the times that the search samples.
const ROUNDS: u32 = 12;
/// Each round lowers every limit by this factor.
const LIMIT_MARGIN: f32 = 0.92;
/// A bit's cost is estimated on this many segments. The others only have to stay within the limits.
const PRICED_SEGMENTS: usize = 3;
/// Joints with more generations below them lose their bits together, since each try encodes all of those again.
const MAX_HEIGHT: usize = 32;

pub(super) struct Search<'a> {
    encoder: Encoder<'a>,
    /// Starts with the clip's first segment, and the others that are priced.
    segments: Vec<Segment>,
    /// The samples measured from each frame to the next: more than one where the source has more keys.
    phases: usize,
    joints: JointSet<'a>,
}

impl<'a> Search<'a> {
    pub(super) fn new(compressor: &'a Compressor, plan: &'a Plan, compensates: bool) -> Self {
        let layouts = plan.tracks.iter().map(|track| {
            // A quaternion changes up to twice as much as its projected coordinates.
            let gain = if track.channel == Channel::Rotation { 2.0 } else { 1.0 };
            let steps_per_unit = compressor.sensitivity.of(track.joint, track.channel) * gain / FIRST_STEP;
            let width = |steps: f32| ((u32::BITS - (steps as u32).leading_zeros()) as u8).min(MAX_KEY_BITS);
            track.layout(((track.high - track.low) * steps_per_unit).to_array().map(width))
        });
        let encoder = Encoder::new(compressor, plan, layouts.collect(), compensates);
        let (joints, joint_count) =
            (JointSet::new(compressor, plan), compressor.metric.skeleton.joint_count());
        let most_keys = compressor.source.raw.iter().map(|track| track.keys.times.len()).max().unwrap_or(0);
        let phases = (most_keys.saturating_sub(1).div_ceil(plan.grid.intervals as usize)).clamp(1, 8);
        let count = segment_count(plan);
        let skip = (count * phases).saturating_mul(joint_count).div_ceil(MAX_RESIDENT).max(1);
        let mut segments: Vec<_> =
            (0..count).step_by(skip).map(|index| Segment::new(&encoder, index, phases)).collect();
        for (at, count) in
            (1..PRICED_SEGMENTS).zip(std::iter::repeat(segments.len())).filter(|it| it.1 > PRICED_SEGMENTS)
        {
            segments.swap(at, at * count / PRICED_SEGMENTS);
        }
        Self { encoder, segments, phases, joints }
    }

    /// A motion that keeps the bound, with each shell's peak. `None` if it finds none.
    pub(super) fn run(mut self) -> Option<(Motion, Vec<Peak>)> {
        let Encoder { compressor, plan, .. } = self.encoder;
        if self.segments.len() > 2 * PRICED_SEGMENTS {
            // Most bits go on the evidence of a few segments. Widening for the others then gives one or two back.
            let others = self.segments.split_off(PRICED_SEGMENTS);
            self.widen()?;
            self.narrow();
            self.segments.extend(others);
        }
        for round in 0..ROUNDS {
            self.widen()?;
            self.narrow();
            let (motion, peaks) = compressor.measured(plan, self.motion());
            if peaks.iter().all(|peak| peak.squared_error <= 1.0) {
                return Some((motion, peaks));
            }
            for (shell, peak) in peaks.iter().enumerate().filter(|(_, peak)| peak.squared_error > 1.0) {
                let index = plan.grid.locate(peak.time).0 / STRIDE;
                if self.segments.iter().all(|segment| segment.index != index) {
                    self.segments.push(Segment::new(&self.encoder, index, self.phases));
                }
                if !self.joints.insert(compressor.metric.shells[shell].joint) || round > 0 {
                    self.encoder.limits[shell] /=
                        peak.squared_error.min(4.0) * (1.0 + 0.02 * (1 << round) as f32);
                }
            }
            // New keys put their error elsewhere, so among many shells some other one would be next.
            self.encoder.limits.iter_mut().for_each(|limit| *limit *= LIMIT_MARGIN);
        }
        None
    }

    fn set_width(&mut self, track: usize, axis: usize, width: u8) {
        let range = &self.encoder.plan.tracks[track];
        self.encoder.layouts[track].fields[axis] = Field::spanning(range.low[axis], range.high[axis], width);
    }

    fn width(&self, track: usize, axis: usize) -> u8 {
        self.encoder.layouts[track].fields[axis].width
    }

    fn coordinates(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        (0..self.encoder.layouts.len()).flat_map(|track| [0, 1, 2].map(|axis| (track, axis)))
    }

    /// Adds a bit to every key until no shell passes its limit. `None` if no width is enough.
    fn widen(&mut self) -> Option<()> {
        let joints = self.joints.all();
        for _ in 0..=MAX_KEY_BITS {
            if self.segments.iter_mut().all(|segment| segment.encode(&mut self.encoder, &joints).is_ok()) {
                return Some(());
            }
            for (track, axis) in self.coordinates() {
                self.set_width(track, axis, MAX_KEY_BITS.min(self.width(track, axis) + 1));
            }
        }
        None
    }

    /// Removes bits while the limits hold, lazily: each coordinate is queued by the rise in cost when it was last
    /// tried, and loses a bit only if that rise is still about the lowest.
    fn narrow(&mut self) {
        let tracks = &self.encoder.plan.tracks;
        // Non-negative floats sort as their bit patterns do.
        let candidate = |rise: f32, coordinate| Reverse(((rise.max(0.0) + 0.0).to_bits(), coordinate));
        let (mut queue, mut groups) = (BinaryHeap::new(), BTreeMap::<_, Vec<_>>::new());
        for coordinate @ (track, _) in self.coordinates() {
            match self.joints.heights[tracks[track].joint] {
                0..=MAX_HEIGHT => queue.push(candidate(0.0, coordinate)),
                height => groups.entry((height.ilog2(), tracks[track].channel)).or_default().push(coordinate),
            }
        }
        let mut joints = self.joints.all();
        for group in groups.values_mut() {
            loop {
                group.retain(|&(track, axis)| self.width(track, axis) > 0);
                if group.is_empty() || self.try_narrower(group, &joints, f32::MAX).is_none() {
                    break;
                }
            }
        }
        while let Some(Reverse((_, coordinate @ (track, axis)))) = queue.pop() {
            if self.width(track, axis) > 0 {
                self.joints.subtree(tracks[track].joint, &mut joints);
                let most = SLACK * queue.peek().map_or(f32::MAX, |Reverse((rise, _))| f32::from_bits(*rise));
                // Once this bit is gone, the next doubles the error again.
                let rise = self.try_narrower(&[coordinate], &joints, most);
                queue.extend(
                    rise.map(|rise| candidate(if rise <= most { 4.0 * rise } else { rise }, coordinate)),
                );
            }
        }
    }

    /// Takes a bit from coordinates, unless that raises the cost by more than `most`. Returns the rise, or `None` if
    /// the bit is needed. `joints` are all that the coordinates move.
    fn try_narrower(&mut self, coordinates: &[(usize, usize)], joints: &[usize], most: f32) -> Option<f32> {
        coordinates
            .iter()
            .for_each(|&(track, axis)| self.set_width(track, axis, self.width(track, axis) - 1));
        let (mut rise, mut passed, mut failed_joints) = (0.0, 0, None);
        while failed_joints.is_none()
            && passed < self.segments.len()
            && (passed != PRICED_SEGMENTS || rise <= most)
        {
            match self.segments[passed].encode(&mut self.encoder, joints) {
                Ok(own) if passed < PRICED_SEGMENTS => (rise, passed) = (rise + own, passed + 1),
                Ok(_) => passed += 1,
                Err(changed) => failed_joints = Some(changed),
            }
        }
        if failed_joints.is_some() || rise > most {
            coordinates
                .iter()
                .for_each(|&(track, axis)| self.set_width(track, axis, self.width(track, axis) + 1));
            self.segments[..passed]
                .iter_mut()
                .for_each(|segment| _ = segment.encode(&mut self.encoder, joints));
        }
        let Some(changed) = failed_joints else { return Some(rise) };
        _ = self.segments[passed].encode(&mut self.encoder, &joints[..changed]);
        if passed > PRICED_SEGMENTS {
            // The segment that failed is the likeliest to fail the next try, so it goes early.
            self.segments[PRICED_SEGMENTS..=passed].rotate_right(1);
        }
        None
    }

    /// Encodes the whole clip at the present widths.
    fn motion(&mut self) -> Motion {
        let (plan, joints) = (self.encoder.plan, self.joints.all());
        let keys = |index| match self.segments.iter().find(|segment| segment.index == index) {
            Some(segment) => segment.keys.clone(),
            None => Segment::new(&self.encoder, index, 1).into_keys(&mut self.encoder, &joints),
        };
        let keys: Vec<_> = (0..segment_count(plan)).map(keys).collect();
        let packed = Packed::new(
            plan.grid,
            &plan.rest.packed.constant_pose(),
            &self.encoder.layouts,
            |track, frame| {
                let index = (frame / STRIDE).min(keys.len() - 1);
                keys[index][track].map(|lanes| lanes[frame - index * STRIDE])
            },
        );
        Motion { packed, raw: plan.rest.raw.clone() }
    }
}

fn segment_count(plan: &Plan) -> usize {
    (plan.grid.intervals as usize).div_ceil(STRIDE)
}
