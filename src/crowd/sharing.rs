//! Finds characters whose inputs are identical, so that one evaluation serves them all.

use super::JointSet;
use super::pose_inputs::{PoseInputs, op_code};
use crate::asset::Rig;
use crate::error::Result;
use crate::memory;
use crate::pose::ops::Op;
use arrayvec::ArrayVec;
use std::sync::Arc;

/// What becomes of a character whose inputs equal those of an earlier one in its range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sharing {
    /// It is evaluated like any other.
    #[default]
    Off,
    /// It gets a copy of the earlier one's palette. This reads the buffer.
    Copy,
    /// Its palette is left alone, and [`Batch::palette_of`](super::Batch::palette_of) names the earlier one.
    Refer,
}

/// A palette that serves another character too.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedPalette {
    /// The index in the range of the character that owns the palette.
    pub(super) source: u32,
    /// In floats.
    pub(super) length: u32,
}

/// The most distinct inputs that one range remembers.
const MAX_ENTRIES: usize = 2048;
const PROBES: usize = 32;

/// The exact bits of everything that a palette depends on. The addresses are those of objects that the
/// range's characters keep alive while it runs.
type Inputs = ArrayVec<u64, 24>;

#[derive(Debug, Default)]
struct Entry {
    run: u64,
    character: u32,
    inputs: Inputs,
}

#[derive(Debug)]
pub(super) struct InputCache {
    entries: Box<[Entry]>,
    run: u64,
}

impl InputCache {
    pub(super) fn new(characters: usize) -> Result<Self> {
        let entries = (2 * characters).next_power_of_two().clamp(PROBES, MAX_ENTRIES);
        Ok(Self { entries: memory::filled(entries, Entry::default)?, run: 0 })
    }

    pub(super) fn clear(&mut self) {
        self.run += 1;
    }

    /// The earlier character with the same inputs. If there is none, later ones may find this one.
    pub(super) fn find(
        &mut self,
        list: &PoseInputs,
        rig: &Rig,
        joints: Option<&Arc<JointSet>>,
        index: usize,
    ) -> Option<usize> {
        let inputs = inputs(list, rig, joints)?;
        // Addresses take no part in the hash, or they would decide who shares when the table is full.
        let mix = |hash: u64, word: &u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let home = (inputs[ADDRESSES..].iter().fold(0, mix) >> 40) as usize;
        for probe in 0..PROBES {
            let place = (home + probe) & (self.entries.len() - 1);
            let entry = &mut self.entries[place];
            if entry.run != self.run {
                *entry = Entry { run: self.run, character: index as u32, inputs };
                return None;
            } else if entry.inputs == inputs {
                return Some(entry.character as usize);
            }
        }
        None
    }
}

/// The number of leading inputs that are addresses: binds, joint set, and two clips or a graph.
const ADDRESSES: usize = 4;

fn address<T>(object: &Arc<T>) -> u64 {
    Arc::as_ptr(object).addr() as u64
}

/// `None` for a list that is too long, or whose pose depends on inertialization offsets or on a blend's way round.
fn inputs(list: &PoseInputs, rig: &Rig, joints: Option<&Arc<JointSet>>) -> Option<Inputs> {
    let mut inputs = Inputs::from_iter([address(&rig.skin_binds), joints.map_or(0, address)]);
    let clip = |index| address(list.clip(index));
    // Playheads and animators of any graph can share a plain clip or blend.
    match *list.ops {
        [Op::Sample { clip: only, time, .. }] => inputs.extend([clip(only), 0, time.to_bits()]),
        [
            Op::Sample { clip: from, time: a, .. },
            Op::Sample { clip: to, time: b, weight },
            Op::Blend { .. },
        ] => {
            inputs.extend([clip(from), clip(to), a.to_bits(), b.to_bits(), weight.to_bits().into()]);
        }
        _ if list.remembers_arcs() => return None,
        _ => {
            inputs.extend([0, list.tables()[0] as u64]);
            for op in list.ops {
                let with_weight = |weight: f32| u64::from(op_code(op)) << 32 | u64::from(weight.to_bits());
                match *op {
                    Op::Sample { time, weight, .. } => {
                        inputs.try_extend_from_slice(&[with_weight(weight), time.to_bits()]).ok()?;
                    }
                    Op::Layer { weight, .. } => inputs.try_push(with_weight(weight)).ok()?,
                    Op::Rest | Op::Blend { .. } => inputs.try_push(with_weight(0.0)).ok()?,
                    Op::SetRotations { .. }
                    | Op::HostPose { .. }
                    | Op::WarpLegs(_)
                    | Op::Inertialize { .. } => return None,
                }
            }
        }
    }
    Some(inputs)
}
