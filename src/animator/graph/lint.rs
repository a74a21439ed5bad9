//! Warnings about a graph that compiles but probably does not do what its author meant.

use super::condition::TIME_EPSILON;
use super::sync::SyncedClip;
use super::{Graph, State};
use crate::animator::text::Playback;
use crate::warning::{Warning, WarningCode};

/// One warning for each event that no state of a version 1 graph can cross.
pub(super) fn silent_events(graph: &Graph) -> Vec<Warning> {
    if graph.version >= 2 {
        return Vec::new();
    }
    let mut reaches = vec![Vec::new(); graph.clips.len()];
    let starts = start_phases(graph);
    for (state, starts) in graph.states.iter().zip(starts) {
        for synced_clip in state.synced_clips.iter().filter(|clip| clip.is_clip()) {
            reaches[usize::from(synced_clip.clip)].push((state, synced_clip, starts));
        }
    }
    let mut warnings = Vec::new();
    for (clip, states) in graph.clips().zip(reaches) {
        for event in &clip.notes().events {
            if !states
                .iter()
                .any(|&(state, synced_clip, start)| can_cross(state, synced_clip, start, event.time))
            {
                let message = format!(
                    "event '{}' at {} s of clip '{}' never fires, because no state starts before it: move it \
                     later, or begin the graph with `version 2`, in which an event at a state's start fires",
                    event.name,
                    event.time as f32,
                    clip.name()
                );
                warnings.push(Warning::new(WarningCode::EventNeverFires, clip.name(), message));
            }
        }
    }
    warnings
}

/// The earliest phase at which each state is entered.
fn start_phases(graph: &Graph) -> Vec<f64> {
    let mut starts: Vec<f64> = graph.states.iter().map(|state| state.start).collect();
    for change in graph.transitions.iter().map(|transition| transition.change) {
        let earliest = &mut starts[usize::from(change.to)];
        *earliest = earliest.min(change.start.unwrap_or(1.0));
    }
    starts
}

fn can_cross(state: &State, synced_clip: &SyncedClip, start: f64, time: f64) -> bool {
    let phase = synced_clip.phase_at(time);
    let phase = if state.rate.factor < 0.0 { 1.0 - phase } else { phase };
    synced_clip.duration > TIME_EPSILON && (state.playback != Playback::Once || phase > start + TIME_EPSILON)
}
