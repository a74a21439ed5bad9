//! Swaps a running animator's graph or rig. State is carried over by name.

use super::animator::Animator;
use super::events::Events;
use super::graph::{Graph, StateChange};
use super::inertia::Decay;
use super::layer::{LayerState, PlayingState};
use super::logic::Logic;
use super::text::{Handover, Playback};
use super::{root, transitions};
use crate::asset::Rig;
use crate::error::Result;
use std::sync::Arc;

impl Animator {
    /// Continues in another graph, which may be for another rig. Parameters keep their values, and layers
    /// their states and phases, where the names still exist; the rest are reset. If the joints are the same,
    /// any jump in the pose is inertialized over `seconds`. It allocates, and on failure changes nothing.
    pub fn swap_graph(&mut self, graph: &Arc<Graph>, seconds: f64) -> Result<()> {
        Handover::Inertialize(seconds).check()?;
        let mut next = Self::new(graph, self.options)?;
        for (value, desc) in next.parameters.iter_mut().zip(&graph.parameters) {
            let same = self.graph.parameters().position(|old| old == (&*desc.name, desc.kind));
            *value = same.map_or(*value, |old| self.parameters[old]);
        }
        next.progress = self.progress;
        next.progress.unsolved.get_or_insert(0.0);
        next.root.place(self.root.location);
        next.layers.iter_mut().for_each(|layer| layer.playing.clear());
        (0..graph.layers.len()).for_each(|layer| self.carry_layer(layer, &mut next));
        self.carry_logic(&mut next);
        next.follow_parameters();
        self.interrupt_warp(None);
        if let Some(steering) = &mut next.steering {
            **steering = self.steering.as_deref().copied().unwrap_or_default();
            steering.ease(
                root::velocity(&self.graph, &self.layers),
                root::velocity(graph, &next.layers),
                seconds,
            );
        }
        next.capture = self.capture.take();
        next.capture.iter_mut().for_each(|capture| capture.cut_short());

        if seconds > 0.0 && graph.rig.skeleton().has_same_joints(self.graph.rig.skeleton()) {
            self.inertialize(Decay::over(seconds, None), |this| *this = next);
        } else {
            *self = next;
            self.note_cut();
        }
        self.replan();
        Ok(())
    }

    /// As [`Animator::swap_graph`], with this graph compiled for another rig. For many characters, compile it
    /// once with [`Graph::for_rig`].
    pub fn swap_rig(&mut self, rig: &Arc<Rig>, seconds: f64) -> Result<()> {
        self.swap_graph(&self.graph.for_rig(rig)?, seconds)
    }

    fn carry_logic(&self, next: &mut Self) {
        let graph = next.graph.clone();
        graph.carry_values(&mut next.parameters, &next.layers, &self.graph, &self.parameters);
        let Some(before) = &self.logic else { return };
        let mut logic = next.logic.take().unwrap_or_else(|| Logic::new(&graph));
        logic.carry(&graph, before, &self.graph);
        if !logic.orphans.is_empty() && !graph.features.gameplay_events {
            let preview = graph.layers.iter().map(|_| LayerState::new()).collect();
            next.events = Some(Box::new(Events::new(self.options.event_capacity, preview)));
            next.reserve_for_transitions();
        }
        next.logic = (graph.features.logic || !logic.orphans.is_empty()).then_some(logic);
    }

    /// Copies the states of the layer with the same name into a layer of `next`, if the current state still
    /// exists there.
    fn carry_layer(&self, index: usize, next: &mut Self) {
        let graph = next.graph.clone();
        let same_named = |state: u16| {
            let path = &self.graph.state(state).path;
            graph.layers[index]
                .states
                .clone()
                .find(|&new| graph.states[new].path == *path)
                .map(|new| new as u16)
        };
        let enter = |next: &Self, state, phase| {
            transitions::entered(&graph, &next.layers, &next.parameters, 1.0, state, phase)
        };
        let old = self.graph.find_layer(&graph.layers[index].name).ok().map(|old| &self.layers[old]);
        let Some(old) = old.filter(|old| same_named(old.current().state).is_some()) else {
            let first = enter(next, graph.layers[index].states.start as u16, None);
            return next.layers[index].playing.push(first);
        };
        for playing in &old.playing {
            let Some(state) = same_named(playing.state) else { continue };
            let (before, after) = (self.graph.state(playing.state), graph.state(state));
            let mut new = enter(next, state, Some(playing.phase(before)));
            let is_grouped =
                |other: &PlayingState| after.group.is_some() && graph.state(other.state).group == after.group;
            if !next.layers.iter().flat_map(|layer| &layer.playing).any(is_grouped) {
                let is_alike = (before.playback, before.period) == (after.playback, after.period);
                new.sync_time = if is_alike {
                    playing.sync_time
                } else if after.playback == Playback::Loop {
                    new.sync_time
                } else {
                    playing.phase(before)
                };
            }
            let pace = playing.pace * after.period as f64 / before.period as f64;
            // A state that is fading out holds its blend, if the new graph has as many points.
            let is_alike = before.synced_clips.len() == after.synced_clips.len()
                && before.space.most_clips() == after.space.most_clips();
            next.layers[index].playing.push(PlayingState {
                state,
                clip_weights: if is_alike { playing.clip_weights } else { new.clip_weights },
                sync_time: new.sync_time,
                pace,
                event_sources: new.event_sources,
                stride: if graph.logic.legs.is_some() && graph.state_logic(state).matching.is_some() {
                    playing.stride
                } else {
                    new.stride
                },
                ..*playing
            });
        }
        next.layers[index].locked_until = old.locked_until;
        next.layers[index].request =
            old.request.and_then(|change| Some(StateChange { to: same_named(change.to)?, ..change }));
        if old.playing.len() > 1 || old.request.is_some() {
            next.reserve_for_transitions();
        }
    }
}
