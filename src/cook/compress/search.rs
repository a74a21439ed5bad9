//! Bit-rate search: starts with enough bits in every coordinate, then greedily removes the cheapest bit.

use super::plan::{Compressor, Peak, Plan};
use super::segment::{Encoder, STRIDE, Segment};
use super::subtree;
use crate::asset::layout::{Field, MAX_KEY_BITS};
use crate::asset::motion::Motion;
use crate::asset::packed::Packed;
use crate::math::Channel;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The initial quantization step, in tolerances.
const FIRST_STEP: f32 = 0.125;
/// The search holds at most this many joints times segments times phases, of about 3 KB each. The segments
/// of a longer clip are a sample, to which it adds those that turn out to break the bound.
const MAX_RESIDENT: usize = 1 << 14;
/// A bit is removed if its cost is within this factor of the lowest. A smaller factor is slower and saves nothing.
const SLACK: f32 = 2.5;
/// How often the limits are tightened for error that lies between the times that the search samples.
const ROUNDS: u32 = 12;

pub(super) struct Search<'a> {
    encoder: Encoder<'a>,
    /// Starts with the clip's first segment.
    segments: Vec<Segment>,
    /// The samples measured from each frame to the next: more than one where the source has more keys.
    phases: usize,
    joints: Vec<usize>,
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
        let joints: Vec<_> = (0..compressor.metric.skeleton.joint_count()).collect();
        let most_keys = compressor.source.raw.iter().map(|track| track.keys.times.len()).max().unwrap_or(0);
        let phases = (most_keys.saturating_sub(1).div_ceil(plan.grid.intervals as usize)).clamp(1, 8);
        let count = segment_count(plan);
        let skip = (count * phases).saturating_mul(joints.len()).div_ceil(MAX_RESIDENT).max(1);
        let segments = (0..count).step_by(skip).map(|index| Segment::new(&encoder, index, phases)).collect();
        Self { encoder, segments, phases, joints }
    }

    /// A motion that keeps the bound, with each shell's peak. `None` if it finds none.
    pub(super) fn run(mut self) -> Option<(Motion, Vec<Peak>)> {
        let Encoder { compressor, plan, .. } = self.encoder;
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
                self.encoder.limits[shell] /=
                    peak.squared_error.min(4.0) * (1.0 + 0.02 * (1 << round) as f32);
            }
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
        for _ in 0..=MAX_KEY_BITS {
            if self
                .segments
                .iter_mut()
                .all(|segment| segment.encode(&mut self.encoder, &self.joints).is_some())
            {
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
        let Encoder { compressor, plan, .. } = self.encoder;
        // Non-negative floats sort as their bit patterns do.
        let candidate = |rise: f32, coordinate| Reverse(((rise.max(0.0) + 0.0).to_bits(), coordinate));
        let mut queue: BinaryHeap<_> =
            self.coordinates().map(|coordinate| candidate(0.0, coordinate)).collect();
        while let Some(Reverse((_, (track, axis)))) = queue.pop() {
            let Some(narrower) = self.width(track, axis).checked_sub(1) else { continue };
            let joints = subtree(compressor.metric.skeleton, plan.tracks[track].joint);
            self.set_width(track, axis, narrower);
            let mut tried = 0;
            let segments = self.segments.iter_mut().inspect(|_| tried += 1);
            let rise: Option<f32> = segments.map(|segment| segment.encode(&mut self.encoder, &joints)).sum();
            let next = queue.peek().map_or(f32::MAX, |Reverse((rise, _))| f32::from_bits(*rise));
            if let Some(rise) = rise.filter(|&rise| rise <= next * SLACK) {
                // The next bit doubles the error again.
                queue.push(candidate(rise * 4.0, (track, axis)));
                continue;
            }
            queue.extend(rise.map(|rise| candidate(rise, (track, axis))));
            self.set_width(track, axis, narrower + 1);
            for segment in &mut self.segments[..tried] {
                segment.encode(&mut self.encoder, &joints);
            }
        }
    }

    /// Encodes the whole clip at the present widths.
    fn motion(&mut self) -> Motion {
        let plan = self.encoder.plan;
        let keys = |index| match self.segments.iter().find(|segment| segment.index == index) {
            Some(segment) => segment.keys.clone(),
            None => {
                let mut segment = Segment::new(&self.encoder, index, 1);
                segment.encode(&mut self.encoder, &self.joints);
                segment.keys
            }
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
