//! Finds characters whose inputs are identical, so that one evaluation serves them all.

use super::character::PlayingClips;
use super::{Character, Motion};
use crate::asset::Rig;
use crate::error::Result;
use crate::memory;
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
    pub(super) fn find(&mut self, character: &Character, rig: &Rig, index: usize) -> Option<usize> {
        let inputs = inputs(character, rig)?;
        // Addresses are not hashed, or they would decide which characters share when the table is full.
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

/// The inputs of a palette-only character; `None` if its state does not fit in a few numbers.
fn inputs(character: &Character, rig: &Rig) -> Option<Inputs> {
    let joints = character.lod.as_ref().and_then(|lod| lod.joints()).map_or(0, address);
    let mut inputs = Inputs::from_iter([address(&rig.skin_binds), joints]);
    match (character.playing(), &character.motion) {
        (Some(PlayingClips { from, to: None, times, .. }), _) => {
            inputs.extend([address(from), 0, times[0].to_bits()])
        }
        (Some(PlayingClips { from, to: Some(to), times, weight }), _) => {
            inputs.extend([
                address(from),
                address(to),
                times[0].to_bits(),
                times[1].to_bits(),
                weight.to_bits().into(),
            ]);
        }
        (None, Motion::Animator(animator)) if animator.follows_from_plan() => {
            let plan = animator.plan();
            inputs.extend([0, address(animator.graph())]);
            for layer in plan.layers() {
                let shape = (layer.layer as u64) << 16 | layer.clips.len() as u64;
                inputs.try_push(shape << 32 | u64::from(layer.weight.to_bits())).ok()?;
                for planned in &plan.clips()[layer.clips.clone()] {
                    let share = u64::from(planned.clip) << 32 | u64::from(planned.weight.to_bits());
                    inputs.try_extend_from_slice(&[share, planned.time.to_bits()]).ok()?;
                }
            }
        }
        _ => return None,
    }
    Some(inputs)
}
