//! Links slots and nested machines to their layers.
//!
//! Both are state machines, so the compiler makes a layer of each. Such a layer is not applied by itself: its clips
//! join the one blend of the declared layer that it belongs to, its root.

use super::compile::{Line, PendingClip};
use super::sync::ClipSource;
use super::{Layer, Role, State};
use crate::animator::text::{Playback, Statement};

/// Rewrites each tree as a machine with one state.
pub(super) fn expand_trees(lines: &[Line]) -> Vec<Line> {
    let mut expanded = Vec::new();
    for (line, statement) in lines.iter().cloned() {
        match statement {
            Statement::Tree(state) => {
                expanded.push((line, Statement::Machine { name: state.path.clone() }));
                expanded.push((line, Statement::State(state)));
            }
            other => expanded.push((line, other)),
        }
    }
    expanded
}

impl State {
    /// The layers of the machines that it can play.
    pub(crate) fn machines(&self) -> impl Iterator<Item = usize> + Clone {
        self.synced_clips.iter().filter_map(|clip| clip.source.machine())
    }
}

impl ClipSource {
    #[inline]
    pub(crate) fn machine(self) -> Option<usize> {
        if let Self::Machine { layer, .. } = self { Some(layer.into()) } else { None }
    }
}

impl Layer {
    /// The empty state that a slot or a machine is in while it plays nothing.
    pub(crate) fn idle_state(&self) -> Option<u16> {
        match self.role {
            Role::Slot => Some(self.states.start as u16),
            Role::Machine => Some(self.states.end as u16 - 1),
            Role::Plain | Role::Root => None,
        }
    }

    /// Whether a state can keep time with the other states of a blend tree.
    pub(super) fn can_sync(&self, state: &State, parts: &[PendingClip]) -> bool {
        let is_pose = |part: &PendingClip| matches!(part.source, ClipSource::Pose(_));
        self.role != Role::Slot && state.playback == Playback::Loop && !parts.iter().all(is_pose)
    }
}

/// Gives each declared layer the list of the layers in its blend.
pub(super) fn link(layers: &mut [Layer]) {
    for root in 0..layers.len() {
        let with_role = |role| {
            let layers = &*layers;
            (0..layers.len() as u8).filter(move |&at| {
                (layers[usize::from(at)].root, layers[usize::from(at)].role) == (root, role)
            })
        };
        let family: Vec<u8> =
            with_role(Role::Slot).rev().chain([root as u8]).chain(with_role(Role::Machine)).collect();
        let layer = &mut layers[root];
        if layer.root == root {
            layer.role = if family.len() > 1 { Role::Root } else { layer.role };
            layer.family = family;
        }
    }
}
