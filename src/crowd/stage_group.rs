//! What the host sees of a few characters between two stages.

use super::{Actor, Job};
use crate::error::{Error, Result};
use crate::kernel::batch::WIDEST;
use arrayvec::ArrayVec;
use glam::Vec3;

/// A character with more legs goes through the stages alone, so that the probes of a group have a fixed size.
pub(super) const LEGS_IN_GROUP: usize = 8;

/// The characters that have failed in a stage, by their places in the range.
pub(super) type Failed = ArrayVec<(u32, Error), WIDEST>;

/// The foot probes of the characters of a group, one character after another.
#[derive(Debug, Default)]
pub(super) struct Probes {
    pub(super) points: ArrayVec<[Vec3; 3], { WIDEST * LEGS_IN_GROUP }>,
    /// Where each character's end.
    pub(super) ends: ArrayVec<usize, WIDEST>,
}

impl Probes {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.points.clear();
        self.ends.clear();
    }
}

/// At most sixteen characters of one range, between two stages. The batch is not using their objects.
#[derive(Debug)]
pub struct StageGroup<'a, A> {
    actors: &'a mut [A],
    first: usize,
    indices: &'a [u32],
    probes: &'a Probes,
    failed: &'a mut Failed,
}

impl<A> StageGroup<'_, A> {
    /// The characters' indices in the frame. There is at least one.
    pub fn indices(&self) -> &[u32] {
        self.indices
    }

    /// The first of them.
    pub fn first(&self) -> &A {
        &self.actors[self.indices[0] as usize - self.first]
    }

    /// Calls `body` with each character that has not failed. Once it is posed, that also gets the
    /// [probes](crate::constraints::Constraints::foot_probe_ahead) of each of its legs. An error marks the character
    /// as bad; it has been ticked, and its events count.
    #[inline]
    pub fn for_each(&mut self, mut body: impl FnMut(&mut A, &[[Vec3; 3]]) -> Result<()>) {
        let mut start = 0;
        for (member, &index) in self.indices.iter().enumerate() {
            let (place, end) =
                (index - self.first as u32, self.probes.ends.get(member).copied().unwrap_or(0));
            let probes = &self.probes.points[std::mem::replace(&mut start, end)..end];
            if self.failed.iter().all(|&(other, _)| other != place)
                && let Err(error) = body(&mut self.actors[place as usize], probes)
            {
                self.failed.push((place, error));
            }
        }
    }
}

impl<A: Actor> Job<'_, A> {
    /// Lets the host act on some characters, with the probes that are in the range's scratch memory.
    pub(super) fn call_host(&mut self, stage: fn(&mut StageGroup<A>), places: &[u32]) -> Failed {
        let (mut failed, first) = (Failed::new(), self.worker.range.start);
        if self.has_host_stages && !places.is_empty() {
            let indices: ArrayVec<_, WIDEST> = places.iter().map(|place| place + first as u32).collect();
            let probes = &self.worker.scratch.probes;
            stage(&mut StageGroup {
                actors: self.actors,
                first,
                indices: &indices,
                probes,
                failed: &mut failed,
            });
        }
        self.worker.scratch.probes.clear();
        failed
    }
}
