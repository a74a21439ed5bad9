//! Carries the logic's state over to another graph, by name. What has no counterpart there ends as interrupted.

use super::Logic;
use super::slots::{Notice, Play};
use super::windows::OpenWindow;
use crate::animator::events::{Event, EventKind};
use crate::animator::graph::Graph;
use crate::animator::graph::windows::WindowEdge;
use crate::animator::layer::LayerState;
use std::sync::Arc;

/// The graph that is left, and the one that takes over.
#[derive(Clone, Copy)]
struct Graphs<'a> {
    old: &'a Arc<Graph>,
    new: &'a Graph,
}

impl Graphs<'_> {
    fn layer(self, layer: usize) -> Option<usize> {
        self.new.find_layer(&self.old.layers[layer].name).ok()
    }

    fn state(self, state: u16) -> Option<u16> {
        let old = self.old.state(state);
        let mut states = self.new.layers[self.layer(old.layer)?].states.clone();
        states.find(|&new| self.new.states[new].path == old.path).map(|new| new as u16)
    }

    fn window(self, window: &OpenWindow) -> Option<OpenWindow> {
        let name = self.new.find_event(&self.old.event_names[window.name as usize]).ok()? as u32;
        let state = self.state(window.state)?;
        let has_name = |edges: &Vec<WindowEdge>| edges.iter().any(|edge| edge.name == name);
        let point = self.new.state_logic(state).window_edges.iter().position(has_name)?;
        let (mut carried, desc) = (*window, self.new.state(state));
        (carried.layer, carried.name, carried.state, carried.clip) =
            (desc.layer as u8, name, state, desc.synced_clips[point].clip);
        Some(carried)
    }

    /// The play, and the place of its slot.
    fn play(self, play: &Play) -> Option<(usize, Play)> {
        let (section, first) = (self.state(play.section)?, self.state(play.first)?);
        let play = Play { section, first, next: play.next.and_then(|next| self.state(next)), ..*play };
        let layer = self.new.state(section).layer;
        self.new
            .slots()
            .position(|own| own == layer)
            .filter(|_| play.is_valid(self.new, layer))
            .zip(Some(play))
    }
}

impl Graph {
    /// Sets this graph's hidden values from those of another, and from the layers that have been carried over.
    pub(in crate::animator) fn carry_values(
        &self,
        values: &mut [f64],
        layers: &[LayerState],
        old: &Arc<Graph>,
        old_values: &[f64],
    ) {
        let graphs = Graphs { old, new: self };
        let is_same =
            |old_index: usize, new: usize| old.parameters[old_index].name == self.parameters[new].name;
        for damped in &self.logic.damped {
            let before = old.logic.damped.iter().find(|before| is_same(before.parameter, damped.parameter));
            let carried = before.map_or([values[damped.parameter], 0.0], |it| {
                [old_values[it.target], old_values[it.target + 1]]
            });
            values[damped.target..][..2].copy_from_slice(&carried);
        }
        for before in &old.logic.damped {
            let undamped = (0..self.parameters.len())
                .find(|&new| is_same(before.parameter, new) && !self.parameters[new].has_options);
            let is_float = |&new: &usize| self.parameters[new].kind == old.parameters[before.parameter].kind;
            undamped.filter(is_float).into_iter().for_each(|new| values[new] = old_values[before.target]);
        }
        for buffered in self.logic.buffered.iter() {
            let before =
                old.logic.buffered.iter().find(|before| is_same(before.parameter, buffered.parameter));
            values[buffered.timer] =
                before.map_or(buffered.seconds * values[buffered.parameter], |it| old_values[it.timer]);
        }
        for before in &old.logic.slots {
            let slot = self.logic.slots.iter().find(|slot| Some(slot.layer) == graphs.layer(before.layer));
            slot.into_iter()
                .for_each(|slot| values[usize::from(slot.rate)] = old_values[usize::from(before.rate)]);
        }
        for (state, logic) in (0..).zip(&old.logic.states) {
            let after =
                logic.choice.as_ref().and_then(|_| self.state_logic(graphs.state(state)?).choice.as_ref());
            if let Some((before, after)) = logic.choice.as_ref().zip(after) {
                values[after.picked + 1] = old_values[before.picked + 1];
            }
        }
        for current in layers.iter().map(LayerState::current) {
            if let Some(choice) = &self.state_logic(current.state).choice {
                values[choice.picked] = current.clip_weights.leader().unwrap_or(0) as f64;
            }
        }
        if let Some((before, after)) = old.logic.previous_states.zip(self.logic.previous_states) {
            let previous =
                old_values[usize::from(before)..][..old.layers.len()].iter().map(|&state| state as usize);
            for state in previous
                .filter(|&state| state < old.states.len())
                .filter_map(|state| graphs.state(state as u16))
            {
                values[usize::from(after) + self.state(state).layer] = state.into();
            }
        }
    }
}

impl Logic {
    /// Takes over the windows and plays of a character's logic in the graph `old`.
    pub(in crate::animator) fn carry(&mut self, new: &Graph, before: &Self, old: &Arc<Graph>) {
        let graphs = Graphs { old, new };
        for orphan in &before.orphans {
            self.add_orphan(new, *orphan, before.graph_of(orphan).unwrap_or(old));
        }
        for window in &before.state.windows {
            match graphs.window(window) {
                Some(carried) => self.state.windows.push(carried),
                None => self.add_orphan(new, window.event(old, EventKind::WindowInterrupted), old),
            }
        }
        let has_same_joints = new.rig.skeleton().has_same_joints(old.rig.skeleton());
        for (pose, name) in self.poses_mut().iter_mut().zip(&new.logic.poses).filter(|_| has_same_joints) {
            let same = old.logic.poses.iter().position(|other| other == name);
            same.into_iter().for_each(|same| pose.clone_from(&before.poses()[same]));
        }
        self.state.last_play = before.state.last_play;
        let mut ended = before.state.notices.clone();
        for play in before.state.plays.iter().flatten() {
            match graphs.play(play) {
                Some((slot, carried)) => self.state.plays[slot] = Some(carried),
                None => ended.push(Notice { is_section: false, handle: play.handle, section: play.section }),
            }
        }
        for event in ended.iter().filter_map(|notice| notice.event(old, EventKind::PlayInterrupted)) {
            self.add_orphan(new, event, old);
        }
    }

    /// An orphan has no layer, state or clip. Its name is the new graph's if that has it, and else stays `source`'s.
    fn add_orphan(&mut self, new: &Graph, event: Event, source: &Arc<Graph>) {
        let event = Event { layer: usize::MAX, state: usize::MAX, clip: None, old_graph: 0, ..event };
        self.orphans.push(match new.find_event(&source.event_names[event.name]) {
            Ok(name) => Event { name, ..event },
            Err(_) => {
                if self.old_graphs.last().is_none_or(|last| !Arc::ptr_eq(last, source)) {
                    self.old_graphs.push(source.clone());
                }
                Event { old_graph: self.old_graphs.len() as u16, ..event }
            }
        });
    }

    /// The earlier graph that has an event's name, if the running one lacks it.
    pub(in crate::animator) fn graph_of(&self, event: &Event) -> Option<&Arc<Graph>> {
        self.old_graphs.get(usize::from(event.old_graph).checked_sub(1)?)
    }
}
