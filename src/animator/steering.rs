//! Turns the layers' root motion into the character's: eased through switches, warped, and in the host's units.

use super::graph::Graph;
use super::layer::{LayerState, PlayingState};
use super::root::{self, Root};
use super::root_inertia::RootInertia;
use super::substep::Substep;
use super::transitions;
use super::warp::{WarpContext, Warping};
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// What changes the clips' root motion. Only a graph with root motion has one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Steering {
    pub(super) inertia: Option<RootInertia>,
    pub(super) warping: Warping,
}

/// What steering reads of its animator.
#[derive(Clone, Copy)]
pub(super) struct Character<'a> {
    pub(super) graph: &'a Graph,
    pub(super) layers: &'a [LayerState],
    pub(super) parameters: &'a [f64],
    pub(super) units_per_metre: f64,
}

impl Steering {
    pub(super) fn is_valid(&self, graph: &Graph) -> bool {
        self.inertia.is_none_or(|inertia| inertia.is_valid()) && self.warping.is_valid(graph)
    }

    /// Eases from one [`root::velocity`] to another over `seconds`.
    pub(super) fn ease(&mut self, from: [DVec3; 2], to: [DVec3; 2], seconds: f64) {
        let velocity_change = [0, 1].map(|part| from[part] - to[part]);
        self.inertia = Some(self.inertia.unwrap_or_default().extended(velocity_change, seconds))
            .filter(RootInertia::is_valid);
    }

    /// Moves the root by the layers' last move.
    pub(super) fn move_root(&mut self, character: Character, substep: Substep, root: &mut Root) {
        let mut motion = root::last_move(character.graph, character.layers, substep.seconds);
        if let Some(inertia) = self.inertia {
            let (step, rest) = inertia.after(substep.seconds);
            (motion, self.inertia) = (motion.then(&step), rest);
        }
        motion.translation *= character.units_per_metre;
        if let Some((layer, _)) = self.warping.subject() {
            let layer = &character.layers[layer];
            motion =
                self.warping.steer(self.context(character, layer.warped()), layer, root.location, motion);
        }
        root.take_step(motion, substep.is_first);
        self.assess_warp(character, root);
    }

    /// Updates the warp's report.
    #[inline]
    pub(super) fn assess_warp(&mut self, character: Character, root: &Root) {
        let Character { graph, layers, parameters, .. } = character;
        let Some((layer, awaited)) = self.warping.subject() else { return };
        let playing = awaited.map_or(*layers[layer].warped(), |(state, sync_time)| PlayingState {
            sync_time,
            ..transitions::entered(graph, layers, parameters, 1.0, state, None)
        });
        self.warping.assess(self.context(character, &playing), root.location);
    }

    fn context<'a>(&self, character: Character<'a>, playing: &'a PlayingState) -> WarpContext<'a> {
        WarpContext {
            graph: character.graph,
            playing,
            inertia: self.inertia,
            units: character.units_per_metre,
        }
    }
}
