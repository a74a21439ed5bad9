//! Writes the scripts for a graph: each state alone, each transition and slot play from many phases, and random
//! sequences.

use super::outline::{Outline, Slot};
use super::script::{ParameterChange, Script, SlotCall};
use crate::input::positive;
use crate::matching;
use lissom::Result;
use lissom::animator::{Animator, Comparison, Exit, MatchReport, ParameterKind};
use lissom::cook::DatabaseReport;
use lissom::glam::Vec2;
use std::sync::Arc;

/// The seconds that a state plays before a transition is asked for, and after the transition has ended.
const LEAD_IN: f64 = 0.15;
const TAIL: f64 = 0.25;
/// The seconds in which a float eases to the value that a transition needs, where it cannot step there.
const EASE: f64 = 0.3;
/// The seconds that a script waits for a condition on time, and the longest that it plays a state.
const LONGEST_WAIT: f64 = 30.0;
const LONGEST_STATE: f64 = 1200.0;
/// A damped parameter has taken its value after so many damping times.
const SETTLING: f64 = 10.0;
/// How many random sets of values are tried in search of one that suits the conditions.
const TRIES: usize = 64;

#[derive(clap::Args)]
#[command(next_help_heading = "What to play")]
pub struct Coverage {
    /// Frames a second
    #[arg(long, value_name = "HZ", default_value_t = 60, value_parser = clap::value_parser!(u16).range(10..=240))]
    pub rate: u16,
    /// Take each transition from this many phases of each state that it leaves
    #[arg(long, value_name = "COUNT", default_value_t = 12)]
    phases: u16,
    /// Play this many random sequences of parameter changes
    #[arg(long, value_name = "COUNT", default_value_t = 16)]
    sequences: u16,
    /// The length of each sequence, up to an hour
    #[arg(long, value_name = "SECONDS", default_value_t = 15.0, value_parser = sequence_length)]
    seconds: f64,
    /// Another seed gives other sequences and parameter values
    #[arg(long, value_name = "NUMBER", default_value_t = 1)]
    seed: u64,
}

fn sequence_length(text: &str) -> Result<f64, &'static str> {
    Some(positive(text)?).filter(|&seconds| seconds <= 3600.0).ok_or("expected at most 3600 seconds")
}

/// SplitMix64, so that a seed gives the same scripts in every release and on every platform.
struct Random(u64);

impl Random {
    /// From 0 up to 1.
    fn share(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn below(&mut self, count: usize) -> usize {
        (self.share() * count as f64) as usize
    }
}

pub struct Scenarios {
    pub scripts: Vec<Script>,
    /// The transitions that no script could take, each with the state that it would have left.
    pub untaken: Vec<(usize, Exit)>,
}

struct Writer<'a> {
    outline: &'a Outline,
    coverage: &'a Coverage,
    random: Random,
    sticks: Arc<[Vec2]>,
}

/// The script of `lissom match` from its first start on, if the graph has a match state whose database travels.
fn sticks(outline: &Outline, rate: f64) -> Result<Arc<[Vec2]>> {
    let animator = Animator::new(&outline.graph, Default::default())?;
    let Ok(MatchReport { database, .. }) = animator.match_report() else { return Ok(Arc::default()) };
    let speeds = DatabaseReport::new(outline.graph.rig(), database)?.usual_speeds;
    let scripts = speeds.map(|speeds| matching::script::Script::new(speeds, database.forward(), rate));
    Ok(scripts
        .into_iter()
        .flat_map(|script| script.sticks)
        .skip_while(|&stick| stick == Vec2::ZERO)
        .collect())
}

pub fn write(outline: &Outline, coverage: &Coverage) -> Result<Scenarios> {
    let sticks = sticks(outline, coverage.rate.into())?;
    let mut writer = Writer { outline, coverage, random: Random(coverage.seed), sticks };
    let (mut scripts, mut untaken) = (Vec::new(), Vec::new());
    for (index, state) in outline.states.iter().enumerate().filter(|(_, state)| state.is_covered) {
        if state.points.is_empty() {
            scripts.push(writer.state_alone(index, state.path.clone(), &[])?);
        }
        for (clip, place) in &state.points {
            scripts.push(writer.state_alone(index, format!("{} at {clip}", state.path), place)?);
        }
        for (rank, exit) in state.exits.iter().enumerate().filter(|_| coverage.phases > 0) {
            let taken = writer.transitions(index, rank)?;
            untaken.extend(taken.is_empty().then(|| (index, exit.clone())));
            scripts.extend(taken);
        }
    }
    for slot in &outline.slots {
        for &state in &slot.plays {
            for index in 0..coverage.phases {
                scripts.push(writer.slot_play(slot, state, index)?);
            }
        }
    }
    if !outline.parameters.is_empty() || outline.slots.iter().any(|slot| !slot.plays.is_empty()) {
        scripts.extend((1..=coverage.sequences).map(|number| writer.sequence(number)));
    }
    Ok(Scenarios { scripts, untaken })
}

/// Whether an alternative tests parameters, and all those tests hold.
fn is_asked_for(tests: &[Comparison], values: &[f64]) -> bool {
    let mut results = tests.iter().filter_map(|test| Some(test.holds(values[test.parameter?]))).peekable();
    results.peek().is_some() && results.all(|holds| holds)
}

fn count_asked_for(exits: &[Exit], values: &[f64]) -> usize {
    exits.iter().filter(|exit| exit.alternatives.iter().any(|tests| is_asked_for(tests, values))).count()
}

impl Writer<'_> {
    fn blank(&self, name: String) -> Script {
        Script {
            name,
            graph: self.outline.graph.clone(),
            rate: self.coverage.rate.into(),
            starts: Vec::new(),
            slot_calls: Vec::new(),
            values: self.outline.parameters.iter().map(|parameter| parameter.usual).collect(),
            changes: Vec::new(),
            sticks: self.sticks.clone(),
            frames: 0,
        }
    }

    /// Starts in a state, and in those that play its machine.
    fn starts(&self, state: usize, phase: Option<f64>) -> Vec<(usize, Option<f64>)> {
        self.outline.states[state]
            .parents
            .iter()
            .map(|&parent| (parent, None))
            .chain([(state, phase)])
            .collect()
    }

    /// Any value that a parameter can keep.
    fn any_value(&mut self, parameter: usize) -> f64 {
        let parameter = &self.outline.parameters[parameter];
        let is_trigger = parameter.kind == ParameterKind::Trigger;
        if is_trigger { 0.0 } else { parameter.values[self.random.below(parameter.values.len())] }
    }

    /// Random values that keep a layer in a state, if there are any. `first` is tried first.
    fn staying(&mut self, state: usize, first: Option<Vec<f64>>, fixed: &[(usize, f64)]) -> Vec<f64> {
        let (states, count) = (&self.outline.states, self.outline.parameters.len());
        let kept = states[state].parents.iter().chain([&state]).map(|&state| &states[state].exits);
        let random = (0..TRIES).map(|_| (0..count).map(|parameter| self.any_value(parameter)).collect());
        let tries = first.into_iter().chain(random).map(|mut values: Vec<f64>| {
            states[state]
                .shown_at
                .iter()
                .chain(fixed)
                .for_each(|&(parameter, value)| values[parameter] = value);
            values
        });
        tries
            .min_by_key(|values| kept.clone().map(|exits| count_asked_for(exits, values)).sum::<usize>())
            .unwrap_or_default()
    }

    /// Changes the parameters that `tests` names so that it holds, and as few of the `earlier` exits as can be.
    fn leaving(&mut self, before: &[f64], tests: &[Comparison], earlier: &[Exit]) -> Option<Vec<f64>> {
        let outline = self.outline;
        let tries = (0..TRIES).filter_map(|_| {
            let mut values = before.to_vec();
            for parameter in tests.iter().filter_map(|test| test.parameter) {
                let own = tests.iter().filter(|test| test.parameter == Some(parameter));
                let mut fitting = outline.parameters[parameter].values.clone();
                fitting.retain(|&value| own.clone().all(|test| test.holds(value)));
                if !fitting.contains(&before[parameter]) {
                    values[parameter] = *fitting.get(self.random.below(fitting.len()))?;
                }
            }
            Some(values)
        });
        tries.min_by_key(|values| count_asked_for(earlier, values))
    }

    /// Plays a state's length once, and on across its loop's seam or its end. A match state plays all the sticks.
    fn state_alone(&mut self, state: usize, name: String, place: &[(usize, f64)]) -> Result<Script> {
        let mut script = self.blank(name);
        script.values = self.staying(state, Some(script.values.clone()), place);
        script.starts = self.starts(state, None);
        let (layer, mut animator) = (self.outline.states[state].layer, script.begin(None)?);
        if animator.match_report().is_ok_and(|report| report.state == state) && !self.sticks.is_empty() {
            return Ok(Script { frames: self.sticks.len() as u64, ..script });
        }
        while script.frames < script.frames_in(LONGEST_STATE) {
            script.tick_frame(&mut animator, script.frames)?;
            script.frames += 1;
            let current = animator.current_state(layer)?;
            // A state that plays a machine may never finish.
            let has_played = current.is_finished || current.plays >= 1.0;
            if current.state != state || has_played || current.plays == 0.0 {
                break;
            }
        }
        script.frames += script.frames_in(TAIL);
        Ok(script)
    }

    /// The scripts that take one of a state's exits.
    fn transitions(&mut self, state: usize, rank: usize) -> Result<Vec<Script>> {
        let alternatives = &self.outline.states[state].exits[rank].alternatives;
        // One that only waits for the state's progress leaves at the same phase each time.
        let has_parameters = alternatives.iter().flatten().any(|test| test.parameter.is_some());
        let count = if has_parameters { self.coverage.phases } else { self.coverage.phases.min(2) };
        let phases = (0..count).map(|index| (f64::from(index) + 0.5) / f64::from(count));
        let mut scripts = Vec::new();
        for (phase, tests) in phases.zip(alternatives.iter().cycle()) {
            scripts.extend(self.transition((state, rank), phase, tests)?);
        }
        // A short one-shot, or a narrow window, can slip between the phases.
        for index in 0..TRIES {
            if !scripts.is_empty() {
                break;
            }
            let tests = &alternatives[index % alternatives.len()];
            scripts.extend(self.transition((state, rank), index as f64 / TRIES as f64, tests)?);
        }
        Ok(scripts)
    }

    fn transition(
        &mut self,
        (from, rank): (usize, usize),
        phase: f64,
        tests: &[Comparison],
    ) -> Result<Option<Script>> {
        let (outline, state) = (self.outline, &self.outline.states[from]);
        let exit = &state.exits[rank];
        let to = if exit.returns { "previous" } else { &outline.states[exit.to].path };
        let mut script =
            self.blank(format!("{} -> {to}, line {}, from phase {phase:.2}", state.path, exit.line));
        (script.starts, script.values) = (self.starts(from, Some(phase)), self.staying(from, None, &[]));
        let Some(after) = self.leaving(&script.values, tests, &state.exits[..rank]) else { return Ok(None) };

        let changed: Vec<usize> =
            (0..after.len()).filter(|&index| after[index] != script.values[index]).collect();
        let waits = tests.iter().any(|test| test.parameter.is_none());
        let is_eased = |parameter: usize| {
            let parameter = &outline.parameters[parameter];
            parameter.kind == ParameterKind::Float && (waits || !parameter.may_step_in(state.layer))
        };
        let start = script.frames_in(LEAD_IN);
        let end = start + if changed.iter().copied().any(is_eased) { script.frames_in(EASE) } else { 0 };
        script.changes.extend(changed.into_iter().map(|parameter| ParameterChange {
            parameter,
            values: [script.values[parameter], after[parameter]],
            frames: [if is_eased(parameter) { start } else { end }, end],
        }));

        let mut animator = script.begin(None)?;
        let damping = tests
            .iter()
            .filter_map(|test| Some(outline.parameters[test.parameter?].damping))
            .fold(0.0, f64::max);
        let wait = if waits { LONGEST_WAIT } else { (SETTLING * damping).min(LONGEST_WAIT) };
        for frame in 0..=end + if wait > 0.0 { script.frames_in(wait) } else { 0 } {
            let age = animator.current_state(state.layer)?.time;
            script.tick_frame(&mut animator, frame)?;
            let current = animator.current_state(state.layer)?;
            if current.state != from || current.time <= age {
                script.frames = frame + script.frames_in(exit.handover.seconds().min(LONGEST_WAIT) + TAIL);
                let was_asked_for = frame >= start || script.changes.is_empty();
                return Ok(((current.state == exit.to || exit.returns) && was_asked_for).then_some(script));
            }
        }
        Ok(None)
    }

    /// Plays a section or clip over random parameters. Of every three such runs, one lets it end, one stops it, and one
    /// replaces it, each at another share of its length.
    fn slot_play(&mut self, slot: &Slot, state: usize, index: u16) -> Result<Script> {
        let (outline, share) = (self.outline, (f64::from(index) + 0.5) / f64::from(self.coverage.phases));
        let (name, other) = (&outline.states[state].path, slot.plays[self.random.below(slot.plays.len())]);
        let mut script = self
            .blank(format!("{name} in slot {}", outline.graph.layers().nth(slot.layer).unwrap_or_default()));
        script.values = (0..script.values.len()).map(|parameter| self.any_value(parameter)).collect();
        let frame = script.frames_in(LEAD_IN + share * 0.5);
        script.slot_calls.push(SlotCall { frame, slot: slot.layer, name: Some(name.clone()) });
        let mut animator = script.begin(None)?;
        while script.frames <= frame
            || script.frames < script.frames_in(LONGEST_WAIT) && animator.slot_play(slot.layer)?.is_some()
        {
            script.tick_frame(&mut animator, script.frames)?;
            script.frames += 1;
        }
        if !index.is_multiple_of(3) {
            let name = (index % 3 == 2).then(|| outline.states[other].path.clone());
            script.name += &format!(
                ", {} at {share:.2}",
                name.as_ref().map_or("stopped".into(), |name| format!("replaced by {name}"))
            );
            script.frames = frame + 1 + ((script.frames - frame) as f64 * share) as u64;
            script.slot_calls.push(SlotCall { frame: script.frames, slot: slot.layer, name });
            script.frames += script.frames_in(slot.blend_seconds.min(LONGEST_WAIT));
        }
        script.frames += script.frames_in(TAIL);
        Ok(script)
    }

    /// Changes a random parameter or slot at random intervals, which are often short enough to interrupt a transition.
    fn sequence(&mut self, number: u16) -> Script {
        let mut script = self.blank(format!("sequence {number} of seed {}", self.coverage.seed));
        script.frames = script.frames_in(self.coverage.seconds);
        let (mut values, mut free_from, mut frame) = (script.values.clone(), vec![0; script.values.len()], 0);
        while frame < script.frames {
            frame += script.frames_in(0.02 + 1.2 * self.random.share() * self.random.share());
            let parameter = self.random.below(values.len() + self.outline.slots.len());
            if let Some(slot) = parameter.checked_sub(values.len()).map(|slot| &self.outline.slots[slot]) {
                let state = slot.plays.get(self.random.below(slot.plays.len() + 1));
                let name = state.map(|&state| self.outline.states[state].path.clone());
                script.slot_calls.push(SlotCall { frame, slot: slot.layer, name });
                continue;
            }
            let (value, frames) = match self.outline.parameters[parameter].kind {
                ParameterKind::Trigger => (1.0, 0),
                ParameterKind::Float => {
                    (self.any_value(parameter), script.frames_in(0.2 + self.random.share()))
                }
                _ => (self.any_value(parameter), 0),
            };
            if frame >= free_from[parameter] {
                let change = [std::mem::replace(&mut values[parameter], value), value];
                free_from[parameter] = frame + frames;
                script.changes.push(ParameterChange {
                    parameter,
                    values: change,
                    frames: [frame, frame + frames],
                });
            }
        }
        script
    }
}
