//! The tick of a graph that has logic. It runs once as a trial, which counts the gameplay events, and again for real
//! unless the trial had nothing to report.

use super::animator::Animator;
use super::events;
use super::logic::{Control, EventSink};
use super::substep::{self, Substep, Substeps};
use crate::error::{Error, Result};

/// What a run of the tick has found.
struct Outcome {
    gameplay_events: u64,
    /// Its only substep, if it had no event and no state change. That substep has yet to be ended.
    quiet: Option<Substep>,
}

impl Animator {
    /// Calls `body` with the logic, if the animator has any.
    pub(super) fn control<R>(&mut self, step: f64, body: impl FnOnce(&mut Control) -> R) -> Option<R> {
        let Self { graph, layers, parameters: values, logic: Some(logic), .. } = self else { return None };
        Some(body(&mut Control { graph, layers, values, state: &mut logic.state, step }))
    }

    /// On failure nothing has changed.
    #[inline(never)]
    pub(super) fn tick_logic(&mut self, step: f64, tick_seconds: f64) -> Result<()> {
        let (capacity, mut needed) = (self.options.event_capacity, 0);
        let orphans = self.logic.as_ref().map_or(0, |logic| logic.orphans.len() as u64);
        if self.graph.features.gameplay_events || orphans > 0 {
            self.copy_backup(false);
            let trial = self.run_logic(step, tick_seconds, None);
            needed = trial.gameplay_events.saturating_add(orphans);
            if let (Some(substep), 0) = (trial.quiet, orphans) {
                self.events.iter_mut().for_each(|events| events.clear());
                self.end_substep(substep);
                return Ok(());
            }
            self.copy_backup(true);
        }
        let spare =
            (capacity as u64).checked_sub(needed).ok_or_else(|| Error::EventOverflow { needed, capacity })?;
        if let (Some(events), Some(logic)) = (&mut self.events, &mut self.logic) {
            events.clear();
            events.list.append(&mut logic.orphans);
        }
        self.run_logic(step, tick_seconds, Some(spare));
        Ok(())
    }

    /// Copies all that a trial run changes to the backup, or back from it.
    fn copy_backup(&mut self, restores: bool) {
        let (Some(logic), Some(events)) = (&mut self.logic, &mut self.events) else { return };
        let mut from = (&mut self.layers, &mut self.parameters, &mut logic.state);
        let mut to = (&mut events.preview, &mut logic.backup.1, &mut logic.backup.0);
        if restores {
            std::mem::swap(&mut from, &mut to);
        }
        to.0.iter_mut().zip(from.0.iter()).for_each(|(copy, layer)| copy.copy_from(layer));
        to.1.copy_from_slice(from.1);
        to.2.copy_from(from.2);
    }

    /// `spare` is the room for cosmetic events, or `None` for a trial, which leaves the pose and the root alone.
    fn run_logic(&mut self, step: f64, tick_seconds: f64, mut spare: Option<u64>) -> Outcome {
        let (mut substeps, mut outcome) = (Substeps::new(step), Outcome { gameplay_events: 0, quiet: None });
        let (is_first_tick, is_trial) = (self.progress.ticks == 0, spare.is_none());
        self.control(step, |control| control.begin_tick(is_first_tick));
        substep::begin_tick(&self.graph, &mut self.layers, &self.parameters);
        loop {
            let has_requests =
                self.control(step, |control| control.request_changes(substeps.switched())) == Some(true);
            // Like the parameters' damping, the legs' turn advances once, by the whole tick.
            let turn_seconds = if substeps.switched().is_none() { step.abs() } else { 0.0 };
            self.control(step, |control| {
                if has_requests { control.resolve_requests() } else { control.follow_and_turn(turn_seconds) }
            });
            match (has_requests, is_trial) {
                (true, true) => _ = self.control(step, |control| control.take_requests()),
                (true, false) => self.take_requests(step),
                (false, _) => {}
            }
            if has_requests && turn_seconds > 0.0 && self.graph.logic.legs.is_some() {
                self.control(step, |control| control.follow_and_turn(turn_seconds));
            }
            let Self { graph, layers, parameters: values, logic: Some(logic), events, .. } = self else {
                return outcome;
            };
            let mut control = Control { graph, layers, values, state: &mut logic.state, step };
            let events = events.as_deref_mut().filter(|_| !is_trial);
            let start = substeps.share_done() * tick_seconds;
            let mut sink = EventSink { events, count: &mut outcome.gameplay_events, span: [start; 2] };
            let longest = control.begin_move(substeps.left(), &mut sink);
            let substep = substeps.advance_at_most(longest, graph, control.layers, control.values);
            let mut cosmetic = 0;
            match (&mut sink.events, &mut spare) {
                (Some(events), Some(spare)) => {
                    events.gather(graph, control.layers, (substep, tick_seconds), spare)
                }
                (_, None) => {
                    let counts = events::count(graph, control.layers, substep);
                    (*sink.count, cosmetic) = (sink.count.saturating_add(counts[0]), counts[1]);
                }
                _ => {}
            }
            sink.span = substep.span.map(|share| share * tick_seconds);
            control.end_move(substep, &mut sink);

            let has_news = has_requests || cosmetic > 0 || outcome.gameplay_events > 0;
            if is_trial && substep.is_first && substep.is_last && !has_news {
                return Outcome { quiet: Some(substep), ..outcome };
            } else if is_trial {
                self.layers.iter_mut().for_each(|layer| layer.end_move());
            } else {
                self.end_substep(substep);
            }
            if substep.is_last {
                return outcome;
            }
        }
    }
}
