//! Maps each state's clips and windows to a sync track.

use super::compile::{Compiler, PendingClip};
use super::sync::{ClipSource, ClipTiming, SyncTrack, SyncedClip, weigh_paces};
use super::{Group, OnLine, Role, windows};
use crate::animator::text::{Playback, SyncBy};
use crate::error::Result;
use crate::sort;

impl Compiler<'_> {
    /// Puts the looping states beneath a blend space in its sync group, and gives it one if it has none.
    fn group_trees(&mut self) {
        for index in 0..self.states.len() {
            let (state, parts) = (&self.states[index], &self.parts[index]);
            let machines: Vec<usize> = parts.iter().filter_map(|part| part.source.machine()).collect();
            let is_blend = parts.len() > 1
                && state.playback == Playback::Loop
                && self.logic.states[index].choice.is_none();
            if machines.is_empty() || !is_blend && state.group.is_none() {
                continue;
            }
            let group = state.group.unwrap_or_else(|| {
                self.groups.push((
                    Group { name: state.path.clone(), blends_pace: true, is_nested: true },
                    None,
                    state.line,
                ));
                self.groups.len() as u16 - 1
            });
            // A state that has no clip of its own keeps no time.
            self.states[index].group = (machines.len() < parts.len()).then_some(group);
            for layer in machines.into_iter().map(|machine| &self.layers[machine]) {
                for (state, parts) in
                    self.states[layer.states.clone()].iter_mut().zip(&self.parts[layer.states.clone()])
                {
                    state.group = state.group.or(layer.can_sync(state, parts).then_some(group));
                }
            }
        }
        for state in self.states.iter().filter(|state| self.layers[state.layer].role == Role::Machine) {
            state.group.into_iter().for_each(|group| self.groups[usize::from(group)].0.is_nested = true);
        }
    }

    /// Builds each state's synced clips. The states of a sync group share one sync track, and any other blend
    /// space has its own.
    pub(super) fn build_synced_clips(&mut self, version: u32) -> Result<()> {
        self.group_trees();
        let used = self.clips.used.clone();
        let names: Vec<Vec<u32>> = (used.iter())
            .map(|clip| clip.notes().events.iter().map(|event| self.clips.event(&event.name)).collect())
            .collect();
        let timing = |&PendingClip { clip, source, rate, .. }: &PendingClip| {
            let index = usize::from(clip);
            (source == ClipSource::Clip).then(|| ClipTiming::new(clip, &used[index], &names[index], rate))
        };
        let timings: Vec<Vec<_>> =
            self.parts.iter().map(|clips| clips.iter().map(timing).collect()).collect();
        let mut sync_tracks = Vec::new();
        for (index, &(ref group, by, line)) in (0..).zip(&self.groups) {
            let members = (0..self.states.len()).filter(|&state| self.states[state].group == Some(index));
            let is_by_phase = by == Some(SyncBy::Phase) || members.clone().next().is_none();
            let clips = members.flat_map(|state| timings[state].iter().flatten());
            let marked = if is_by_phase { None } else { SyncTrack::by_markers(clips).on_line(line)? };
            if marked.is_none() && !is_by_phase && by.is_some() {
                let name = &group.name;
                return Err(format!(
                    "no clip of sync group '{name}' has markers: add some, or sync by phase"
                ))
                .on_line(line);
            }
            sync_tracks.push(marked.unwrap_or(SyncTrack::by_phase(Playback::Loop)));
        }
        for (index, (state, timings)) in self.states.iter_mut().zip(&timings).enumerate() {
            let is_blend = timings.len() > 1 && self.logic.states[index].choice.is_none();
            let has_own = state.group.is_none() && state.playback == Playback::Loop && is_blend;
            let own = has_own
                .then(|| SyncTrack::by_markers(timings.iter().flatten()))
                .transpose()
                .on_line(state.line)?;
            let own = own.flatten().unwrap_or(SyncTrack::by_phase(state.playback));
            let sync_track = state.group.map_or(&own, |group| &sync_tracks[usize::from(group)]);
            state.period = sync_track.period;
            for (timing, pending) in timings.iter().zip(&self.parts[index]) {
                state.synced_clips.push(match timing {
                    Some(timing) => {
                        SyncedClip::new(timing, state.playback, sync_track, version).on_line(pending.line)?
                    }
                    None => SyncedClip::placeholder(pending.source, pending.rate, state.period),
                });
            }
        }
        self.weigh_all_paces();
        self.place_windows();
        Ok(())
    }

    /// The clips of a blend tree are weighed against each other, and any other state's among themselves.
    fn weigh_all_paces(&mut self) {
        let mut trees: Vec<Vec<_>> = self.groups.iter().map(|_| Vec::new()).collect();
        for state in self.states.iter_mut().filter(|state| self.layers[state.layer].moves_root) {
            match state.group.map(usize::from).filter(|&group| self.groups[group].0.is_nested) {
                Some(group) => trees[group].extend(&mut state.synced_clips),
                None => weigh_paces(&mut Vec::from_iter(&mut state.synced_clips), &self.clips.used),
            }
        }
        trees.iter_mut().for_each(|tree| weigh_paces(tree, &self.clips.used));
    }

    fn place_windows(&mut self) {
        let windows = self.clips.named_windows();
        // A layer has one window of a name open at a time.
        let mut openable = Vec::new();
        for (state, logic) in self.states.iter().zip(&mut self.logic.states) {
            let edges = |clip: &SyncedClip| {
                windows::edges(
                    windows.get(usize::from(clip.clip)).map_or(&[], |own| own),
                    clip,
                    state.playback,
                )
            };
            let edges: Vec<_> = state.synced_clips.iter().map(edges).collect();
            if edges.iter().any(|edges| !edges.is_empty()) {
                openable.extend(edges.iter().flatten().map(|edge| (state.layer, edge.name)));
                logic.window_edges = edges;
            }
        }
        sort::by(&mut openable, Ord::cmp);
        openable.dedup();
        self.logic.window_capacity = openable.len();
    }
}
