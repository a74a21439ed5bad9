//! Flattens the state hierarchy, so that each state has one list of its outgoing transitions.

use super::condition::Condition;
use super::{Cause, Graph, OnLine, Role, State, StateChange, Transition, is_within, states};
use crate::animator::text::{Handover, TransitionDesc};
use crate::error::{Result, require, require_non_negative};
use crate::sort;
use std::cmp::Reverse;

const ANY: &str = "any";
const PREVIOUS: &str = "previous";
/// A transition from a group or from `any` is listed in each state that it leaves, so the lists grow with the
/// product of the two counts. This allows 2,000 states with a transition from `any` to each.
const MAX_EXITS: usize = 4_000_000;

pub(super) fn check_path(path: &str, siblings: &[State]) -> Result<(), String> {
    if path.split('/').any(str::is_empty)
        || path.split('/').next().is_some_and(|top| top.eq_ignore_ascii_case(ANY))
    {
        return Err(format!(
            "'{path}' cannot name a state: no part may be empty, and the first must not be 'any'"
        ));
    }
    match siblings.iter().find(|other| is_within(&other.path, path) || is_within(path, &other.path)) {
        Some(other) if other.path == path => Err(format!("state '{path}' is declared twice")),
        Some(other) => {
            Err(format!("'{path}' and '{}' cannot both be states: one is the other's group", other.path))
        }
        None => Ok(()),
    }
}

impl StateChange {
    pub(crate) fn check(&self) -> Result<()> {
        self.handover.check()?;
        require(
            self.start.is_none_or(|start| (0.0..=1.0).contains(&start)),
            "the phase to start at",
            "from 0 to 1",
        )
    }
}

impl Handover {
    pub(crate) fn check(self) -> Result<()> {
        require_non_negative(self.seconds(), "a transition's duration")?;
        require(self.seconds() <= 1e9, "a transition's duration", "at most 1e9 seconds")
    }
}

/// `transitions` holds each transition with its line number and layer index.
pub(super) fn connect(graph: &mut Graph, transitions: &[(usize, usize, &TransitionDesc)]) -> Result<()> {
    let (mut ranks, mut exit_count) = (Vec::new(), 0);
    for (index, &(line, layer, desc)) in (0u16..).zip(transitions) {
        let from = Some(&*desc.from).filter(|from| !from.eq_ignore_ascii_case(ANY));
        from.map(|from| graph.find_state(layer, from)).transpose().on_line(line)?;
        let to = graph.find_state(layer, &desc.to);
        // Older graphs may have a state of that name.
        let returns = to.is_err() && desc.to.eq_ignore_ascii_case(PREVIOUS);
        if returns && graph.logic.previous_states.is_none() {
            let firsts: Vec<_> = graph.layers.iter().map(|layer| layer.states.start as f64).collect();
            graph.logic.previous_states = Some(graph.logic.hide(&firsts) as u16);
        }
        let to = if returns { graph.layers[layer].states.start } else { to.on_line(line)? } as u16;
        let TransitionDesc { handover, start, is_uninterruptible, .. } = *desc;
        let change = StateChange { to, handover, start, is_uninterruptible, cause: Cause::Transition(index) };
        change.check().on_line(line)?;
        let condition = Condition::parse(&desc.when, graph).on_line(line)?;
        let duration_by =
            desc.duration_by.as_deref().map(|name| states::number(&graph.parameters, name, line));
        graph.transitions.push(Transition {
            change,
            condition,
            duration_by: duration_by.transpose()?,
            returns,
            line,
        });
        ranks.push((from.map_or(0, |from| from.split('/').count()), Reverse(desc.priority), index, from));
        let states = &graph.states[graph.layers[layer].states.clone()];
        exit_count += from
            .map_or(states.len(), |from| states.iter().filter(|state| is_within(&state.path, from)).count());
        if exit_count > MAX_EXITS {
            let reason = format!(
                "a graph has at most {MAX_EXITS} transitions, where one from a group or from 'any' counts once for each \
                 state that it leaves"
            );
            return Err(reason).on_line(line);
        }
    }
    sort::by(&mut ranks, Ord::cmp);
    for (.., index, from) in ranks {
        let (_, layer, desc) = transitions[usize::from(index)];
        // Otherwise `any -> dead when health <= 0` would start over in every tick.
        let leads_inwards = from.is_none_or(|from| from != desc.to && is_within(&desc.to, from));
        let own = &graph.layers[layer];
        // Nothing leaves a machine's inactive state, which is its last.
        for state in
            &mut graph.states[own.states.start..own.states.end - usize::from(own.role == Role::Machine)]
        {
            let is_there = leads_inwards && !desc.restarts && is_within(&state.path, &desc.to);
            if from.is_none_or(|from| is_within(&state.path, from)) && !is_there {
                state.exits.push(index);
            }
        }
    }
    for (state, logic) in graph.states.iter_mut().zip(&mut graph.logic.states) {
        let is_nested = state.machines().next().is_some();
        let is_watched = |&exit: &u16| {
            let condition = &graph.transitions[usize::from(exit)].condition;
            condition.values().any(|value| usize::from(value) >= graph.parameters.len())
                || is_nested && condition.own_thresholds().next().is_some()
        };
        logic.watched_exits = state.exits.iter().copied().filter(is_watched).collect();
        let conditions = state.exits.iter().map(|&exit| &graph.transitions[usize::from(exit)].condition);
        state.thresholds = conditions.flat_map(Condition::own_thresholds).collect();
        sort::by(&mut state.thresholds, |a, b| a.0.cmp(&b.0).then(a.1.number.total_cmp(&b.1.number)));
        state.thresholds.dedup();
    }
    Ok(())
}
