//! Flattens a layer with its slots and nested machines into one blend.
//!
//! Each of those is a state machine that hands some of its weight on. A slot gives the weight of its empty state to
//! what lies beneath it, and a state gives the weight of a point to the machine at that point. The list of
//! operations, the events and the root motion all take their weights from here.

use super::graph::{Graph, MAX_LAYERS, Role};
use super::layer::{LayerState, MAX_PLAYING, PlayingState};
use arrayvec::ArrayVec;

/// A playing state's part in the blend.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) layer: u8,
    pub(super) place: u8,
    /// It, or a state that plays its machine, has been left.
    pub(super) is_fading_out: bool,
    /// It multiplies the weights of the state's own clips. All those products add up to 1.
    pub(super) weight: f32,
}

impl Member {
    pub(super) fn of(self, layers: &[LayerState]) -> &PlayingState {
        &layers[usize::from(self.layer)].playing[usize::from(self.place)]
    }
}

pub(super) type Members = ArrayVec<Member, { MAX_LAYERS * MAX_PLAYING }>;

/// Lists the states of a declared layer that are not empty, and whose machines have weight `later` seconds from now.
/// Returns the layer's weight, which empty states lower.
pub(super) fn members(
    graph: &Graph,
    layers: &[LayerState],
    root: usize,
    later: f64,
    out: &mut Members,
) -> f32 {
    flatten(graph, layers, &graph.layers[root].family, later, out) * layers[root].weight
}

/// As [`members`], as if no slot were playing.
pub(super) fn beneath_slots(
    graph: &Graph,
    layers: &[LayerState],
    root: usize,
    later: f64,
    out: &mut Members,
) {
    let family = &graph.layers[root].family;
    let slots = family.iter().take_while(|&&layer| usize::from(layer) != root).count();
    flatten(graph, layers, &family[slots..], later, out);
}

/// The weight with which a layer is applied. A slot or a machine is not applied by itself, and has none.
#[inline]
pub(super) fn layer_weight(graph: &Graph, layers: &[LayerState], layer: usize, later: f64) -> f32 {
    match graph.layers[layer].role {
        Role::Plain => layers[layer].weights(later).layer,
        Role::Root => members(graph, layers, layer, later, &mut Members::new()),
        Role::Slot | Role::Machine => 0.0,
    }
}

/// Returns the share that is not empty.
#[inline(never)]
fn flatten(graph: &Graph, layers: &[LayerState], family: &[u8], later: f64, out: &mut Members) -> f32 {
    let (mut shares, mut uncovered, mut on_current_path) = ([0.0; MAX_LAYERS], 1.0, 0u32);
    let (mut filled, mut has_empty) = (0.0, false);
    out.clear();
    for &index in family {
        let (layer, role) = (&layers[usize::from(index)], graph.layers[usize::from(index)].role);
        let share = if role == Role::Machine { shares[usize::from(index)] } else { uncovered };
        if share <= 0.0 || role == Role::Slot && layer.playing.len() == 1 && layer.current().is_empty() {
            continue;
        }
        let (mut passed_on, is_current) = (0.0, role != Role::Machine || on_current_path >> index & 1 == 1);
        for (place, (playing, weight)) in (0..).zip(layer.weighted(later)) {
            let (weight, is_fading_out) =
                (share * weight, !is_current || usize::from(place) + 1 < layer.playing.len());
            if playing.is_empty() {
                passed_on += weight;
                continue;
            }
            for (clip, clip_weight) in playing.clips(graph.state(playing.state)) {
                match clip.source.machine() {
                    Some(machine) => {
                        shares[machine] += weight * clip_weight;
                        on_current_path |= u32::from(!is_fading_out) << machine;
                    }
                    None => filled += weight * clip_weight,
                }
            }
            out.push(Member { layer: index, place, is_fading_out, weight });
        }
        match role {
            Role::Slot => uncovered = passed_on,
            _ => has_empty |= passed_on > 0.0,
        }
    }
    if !has_empty {
        return 1.0;
    }
    out.iter_mut().for_each(|member| member.weight = if filled > 0.0 { member.weight / filled } else { 0.0 });
    filled.min(1.0)
}
