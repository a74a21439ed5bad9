//! Finds the width of each coordinate: starts with enough bits, then takes away the cheapest, one by one.

use super::branch;
use super::plan::{Job, Peak, Plan};
use super::stretch::{Coder, STRIDE, Stretch};
use crate::asset::motion::Motion;
use crate::asset::packed::{Field, MAX_KEY_BITS, Packed};
use crate::math::Channel;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The tolerances that one step of a key is worth at the start.
const FIRST_STEP: f32 = 0.125;
/// The search holds at most this many joints times stretches times phases, of about 3 KB each. The stretches
/// of a longer clip are a sample, to which it adds those that turn out to break the bound.
const MOST_HELD: usize = 1 << 14;
/// A bit goes if its price is within this factor of the lowest. Less is slower, and no smaller.
const SLACK: f32 = 2.5;
/// How often the limits are tightened for error that lies between the moments which the search sees.
const ROUNDS: u32 = 12;

pub(super) struct Search<'a> {
    coder: Coder<'a>,
    /// The clip's first comes first.
    stretches: Vec<Stretch>,
    /// The moments measured from each frame to the next: more than one where the source has more keys.
    phases: usize,
    joints: Vec<usize>,
}

impl<'a> Search<'a> {
    pub(super) fn new(job: &'a Job, plan: &'a Plan, compensates: bool) -> Self {
        let layouts = plan.tracks.iter().map(|track| {
            // A quaternion moves up to twice as far as its coordinates.
            let stretch = if track.channel == Channel::Rotation { 2.0 } else { 1.0 };
            let lever = job.levers.sensitivity(track.joint, track.channel) * stretch / FIRST_STEP;
            let width = |steps: f32| ((u32::BITS - (steps as u32).leading_zeros()) as u8).min(MAX_KEY_BITS);
            track.layout(((track.high - track.low) * lever).to_array().map(width))
        });
        let coder = Coder::new(job, plan, layouts.collect(), compensates);
        let joints: Vec<_> = (0..job.metric.skeleton.joint_count()).collect();
        let most_keys = job.source.raw.iter().map(|track| track.keys.times.len()).max().unwrap_or(0);
        let phases = (most_keys.saturating_sub(1).div_ceil(plan.grid.intervals as usize)).clamp(1, 8);
        let count = stretch_count(plan);
        let skip = (count * phases).saturating_mul(joints.len()).div_ceil(MOST_HELD).max(1);
        let stretches = (0..count).step_by(skip).map(|index| Stretch::new(&coder, index, phases)).collect();
        Self { coder, stretches, phases, joints }
    }

    /// A motion that keeps the bound, with each shell's peak. `None` if it finds none.
    pub(super) fn run(mut self) -> Option<(Motion, Vec<Peak>)> {
        let Coder { job, plan, .. } = self.coder;
        for round in 0..ROUNDS {
            self.widen()?;
            self.narrow();
            let (motion, peaks) = job.measured(plan, self.motion());
            if peaks.iter().all(|peak| peak.squared_error <= 1.0) {
                return Some((motion, peaks));
            }
            for (shell, peak) in peaks.iter().enumerate().filter(|(_, peak)| peak.squared_error > 1.0) {
                let index = plan.grid.locate(peak.time).0 / STRIDE;
                if self.stretches.iter().all(|stretch| stretch.index != index) {
                    self.stretches.push(Stretch::new(&self.coder, index, self.phases));
                }
                self.coder.limits[shell] /= peak.squared_error.min(4.0) * (1.0 + 0.02 * (1 << round) as f32);
            }
        }
        None
    }

    fn set_width(&mut self, track: usize, axis: usize, width: u8) {
        let range = &self.coder.plan.tracks[track];
        self.coder.layouts[track].fields[axis] = Field::spanning(range.low[axis], range.high[axis], width);
    }

    fn width(&self, track: usize, axis: usize) -> u8 {
        self.coder.layouts[track].fields[axis].width
    }

    fn coordinates(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        (0..self.coder.layouts.len()).flat_map(|track| [0, 1, 2].map(|axis| (track, axis)))
    }

    /// Adds a bit to every key until no shell passes its limit. `None` if no width is enough.
    fn widen(&mut self) -> Option<()> {
        for _ in 0..=MAX_KEY_BITS {
            if self
                .stretches
                .iter_mut()
                .all(|stretch| stretch.encode(&mut self.coder, &self.joints).is_some())
            {
                return Some(());
            }
            for (track, axis) in self.coordinates() {
                self.set_width(track, axis, MAX_KEY_BITS.min(self.width(track, axis) + 1));
            }
        }
        None
    }

    /// Takes bits away for as long as the limits hold. A bit's price is the rise in cost when it was last tried,
    /// and it goes only if its present price is still about the lowest.
    fn narrow(&mut self) {
        let Coder { job, plan, .. } = self.coder;
        // Floats that are not negative are in the order of their bits.
        let offer = |price: f32, coordinate| Reverse(((price.max(0.0) + 0.0).to_bits(), coordinate));
        let mut offers: BinaryHeap<_> = self.coordinates().map(|coordinate| offer(0.0, coordinate)).collect();
        while let Some(Reverse((_, (track, axis)))) = offers.pop() {
            let Some(narrower) = self.width(track, axis).checked_sub(1) else { continue };
            let joints = branch(job.metric.skeleton, plan.tracks[track].joint);
            self.set_width(track, axis, narrower);
            let mut tried = 0;
            let stretches = self.stretches.iter_mut().inspect(|_| tried += 1);
            let price: Option<f32> = stretches.map(|stretch| stretch.encode(&mut self.coder, &joints)).sum();
            let next = offers.peek().map_or(f32::MAX, |Reverse((price, _))| f32::from_bits(*price));
            if let Some(price) = price.filter(|&price| price <= next * SLACK) {
                // The next bit doubles the error again.
                offers.push(offer(price * 4.0, (track, axis)));
                continue;
            }
            offers.extend(price.map(|price| offer(price, (track, axis))));
            self.set_width(track, axis, narrower + 1);
            for stretch in &mut self.stretches[..tried] {
                stretch.encode(&mut self.coder, &joints);
            }
        }
    }

    /// Encodes the whole clip at the present widths.
    fn motion(&mut self) -> Motion {
        let plan = self.coder.plan;
        let keys = |index| match self.stretches.iter().find(|stretch| stretch.index == index) {
            Some(stretch) => stretch.keys.clone(),
            None => {
                let mut stretch = Stretch::new(&self.coder, index, 1);
                stretch.encode(&mut self.coder, &self.joints);
                stretch.keys
            }
        };
        let keys: Vec<_> = (0..stretch_count(plan)).map(keys).collect();
        let packed = Packed::new(plan.grid, &plan.rest.packed.base, &self.coder.layouts, |track, frame| {
            let index = (frame / STRIDE).min(keys.len() - 1);
            keys[index][track].map(|lanes| lanes[frame - index * STRIDE])
        });
        Motion { packed, raw: plan.rest.raw.clone() }
    }
}

fn stretch_count(plan: &Plan) -> usize {
    (plan.grid.intervals as usize).div_ceil(STRIDE)
}
