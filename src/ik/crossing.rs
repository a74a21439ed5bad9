//! Keeps a long chain with limits from snapping between solutions.
//!
//! Each solve starts from the animation, so a small move of the target can tip it into a distant solution, such as the
//! other side of a cone. The limited joints then cross over at a bounded speed, and the others follow them.

use super::chain::MAX_LINKS;
use super::state::CrossingMemory;
use crate::math::spatial::{Quaternion, Vector};
use arrayvec::ArrayVec;

type Links<'s, 'a> = super::links::Links<'s, 'a, f32>;
type EffectorMove<'a> = super::effector::EffectorMove<'a, f32>;

/// The angle in radians that stands for a move of the target by the chain's length.
const TURN_PER_LENGTH: f32 = 2.0;

/// What a solve starts from.
pub(super) struct Start {
    rotations: ArrayVec<Quaternion, MAX_LINKS>,
    /// A rotation that follows the target smoothly. How fast it turns bounds how fast a joint needs to.
    pull: Quaternion,
}

impl Start {
    pub(super) fn of(links: &Links, step: &EffectorMove, length: f32) -> Self {
        let pull: Vector = (step.target - links.effector(step.offset)) * (1.0 / length);
        Self {
            rotations: links.links.iter().map(|link| link.local.rotation).collect(),
            pull: Quaternion::from_vector(pull.clamped_length(1.5) * TURN_PER_LENGTH),
        }
    }

    /// Holds back each limited joint that has jumped since the last solve, and says whether there was one. `memories`
    /// has an entry for each limited link. The links must then be placed.
    pub(super) fn hold_back(
        &self,
        links: &mut Links,
        step: &EffectorMove,
        memories: &mut [CrossingMemory],
    ) -> bool {
        let (mut memories, owner, mut lags) = (memories.iter_mut(), (step.span.end + 1) as f32, false);
        for index in 0..links.end() {
            let Some(memory) = links.range(index).and_then(|_| memories.next()) else { continue };
            if memory.owner != owner {
                *memory = CrossingMemory { owner, ..CrossingMemory::default() };
            }
            let (weight, last) = match step.hold_weight {
                Some(weight) => (weight, &mut memory.held),
                None => (step.weight, &mut memory.moved),
            };
            let wanted = links.links[index].local.rotation;
            links.prevent_flip(index, self.pull * self.rotations[index], weight, last);
            lags |= links.links[index].local.rotation != wanted;
        }
        lags
    }

    /// Puts these links back to where the solve started.
    pub(super) fn restore(&self, links: &mut Links, indices: &[usize]) {
        indices.iter().for_each(|&index| links.links[index].local.rotation = self.rotations[index]);
        links.place_from(0);
    }
}
