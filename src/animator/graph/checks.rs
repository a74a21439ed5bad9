//! Checks on a whole graph: unreachable states, and transition cycles that take no time.

use super::condition::Subject;
use super::{Graph, OnLine, State, Transition};
use crate::animator::text::ParameterKind;
use crate::error::Result;
use crate::sort;

/// The search for cycles stops after this many comparisons, which bounds compile time.
const MAX_WORK: usize = 20_000_000;

pub(super) fn check(graph: &Graph) -> Result<()> {
    check_reach(graph)?;
    let tests = |exit: &Transition| 1 + exit.condition.alternatives.iter().map(Vec::len).sum::<usize>();
    let work: usize =
        graph.states.iter().map(|state| 1 + exits(graph, state).map(tests).sum::<usize>()).sum();
    let probes = probes(graph).into_iter().map(Some).take(MAX_WORK / work);
    std::iter::once(None).chain(probes).try_for_each(|probe| check_cycles(graph, probe))
}

fn exits<'a>(graph: &'a Graph, state: &'a State) -> impl Iterator<Item = &'a Transition> {
    state.exits.iter().map(|&exit| &graph.transitions[usize::from(exit)])
}

fn check_reach(graph: &Graph) -> Result<()> {
    let mut is_reached = vec![false; graph.states.len()];
    let by_host = (0..graph.states.len()).filter(|&state| graph.states[state].is_played_by_host);
    let mut waiting: Vec<usize> =
        graph.layers.iter().map(|layer| layer.states.start).chain(by_host).collect();
    while let Some(state) = waiting.pop() {
        if !std::mem::replace(&mut is_reached[state], true) {
            let targets = exits(graph, &graph.states[state]).map(|exit| usize::from(exit.change.to));
            waiting.extend(targets.filter(|&target| !is_reached[target]));
        }
    }
    let Some((state, _)) = graph.states.iter().zip(is_reached).find(|(_, is_reached)| !is_reached) else {
        return Ok(());
    };
    Err(format!("state '{}' is unreachable: add a transition to it, or mark it by_host", state.path))
        .on_line(state.line)
}

/// Test values for each parameter that is not a trigger: at, below and above each threshold that it is
/// compared with.
fn probes(graph: &Graph) -> Vec<(u16, f64)> {
    let mut probes = Vec::new();
    for test in graph.transitions.iter().flat_map(|exit| &exit.condition.alternatives).flatten() {
        let (Subject::Parameter(parameter), at) = (test.subject, test.threshold.number) else { continue };
        let Some(declared) = graph.parameters.get(usize::from(parameter)) else { continue };
        let values = match declared.kind {
            ParameterKind::Trigger => continue,
            ParameterKind::Bool => [0.0, 1.0, 1.0],
            ParameterKind::Int => [at - 1.0, at, at + 1.0],
            ParameterKind::Float => [(at as f32).next_down().into(), at, (at as f32).next_up().into()],
        };
        probes.extend(values.map(|value| (parameter, value)));
    }
    sort::by(&mut probes, |a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    probes.dedup();
    probes
}

/// Follows the transitions that would be taken immediately, given the value of one parameter only.
/// Combinations are not checked, because only the host knows which values can occur together.
fn check_cycles(graph: &Graph, probe: Option<(u16, f64)>) -> Result<()> {
    let taken = |state: usize| {
        let state = &graph.states[state];
        let value = |subject| match (subject, probe) {
            (Subject::Parameter(parameter), Some((probed, value))) if parameter == probed => value,
            (Subject::Parameter(_) | Subject::Phase, _) => f64::NAN,
            (Subject::Time | Subject::Plays, _) => 0.0,
            (Subject::Finished, _) => state
                .synced_clips
                .iter()
                .all(|clip| clip.duration == 0.0 && clip.source.machine().is_none())
                .into(),
        };
        let waits =
            |exit: &&Transition| exit.change.is_uninterruptible && exit.change.handover.seconds() > 0.0;
        // Where a return leads is not known here.
        exits(graph, state)
            .find(|exit| exit.condition.holds(value))
            .filter(|exit| !waits(exit) && !exit.returns)
    };
    let mut walks = vec![usize::MAX; graph.states.len()];
    for first in 0..walks.len() {
        let (mut state, mut path) = (first, Vec::new());
        while walks[state] == usize::MAX {
            walks[state] = first;
            let Some(exit) = taken(state) else { break };
            path.push(state);
            state = exit.change.to.into();
            if let Some(start) =
                (walks[state] == first).then(|| path.iter().position(|&past| past == state)).flatten()
            {
                let cycle = path[start..].iter().chain([&state]).map(|&state| &*graph.states[state].path);
                let cycle = cycle.collect::<Vec<_>>().join(" -> ");
                return Err(format!("zero-time cycle: {cycle} loops forever{}", describe(graph, probe)))
                    .on_line(exit.line);
            }
        }
    }
    Ok(())
}

fn describe(graph: &Graph, probe: Option<(u16, f64)>) -> String {
    let Some((parameter, value)) = probe else { return String::new() };
    let parameter = &graph.parameters[usize::from(parameter)];
    match parameter.kind {
        ParameterKind::Bool => format!(" while '{}' is {}", parameter.name, value != 0.0),
        _ => format!(" while '{}' is {}", parameter.name, value as f32),
    }
}
