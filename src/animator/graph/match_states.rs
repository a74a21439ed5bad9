//! Compiles the states that play a database by motion matching.
//!
//! Each is a nested machine that has a state for each span of the database. A jump is a change to one of those, so
//! events, curves, root motion and checkpoints need no code of their own.

use super::compile::{Compiler, Line, PendingClip};
use super::{Graph, OnLine, Role, ensure};
use crate::animator::text::{Handover, MatchOptions, PELVIS_SHARE, Playback, Plays, StateDesc, Statement};
use crate::asset::Rig;
use crate::asset::database::{Body, Contents, Database, TagFilter};
use crate::error::Result;
use crate::matching::Predictor;
use crate::pose::leg_warp::Legs;
use std::sync::Arc;

const INTERVAL: f64 = 0.1;
const BLEND_SECONDS: f64 = 0.25;
const STEER: f64 = 0.75;
const MAX_TURN_DEGREES: f64 = 240.0;
const MAX_DISTANCE: f64 = 0.15;
const RATE_RANGE: [f64; 2] = [0.8, 1.25];
const STRIDE_RANGE: [f64; 2] = [0.1, 1.25];
const MAX_DEGREES: f64 = 90.0;
/// The root of an idle loop stays within so many metres, at a person's size, and so many radians.
const IDLE_SWAY: f32 = 0.1;
const IDLE_TURN: f32 = 0.3;

#[derive(Debug)]
pub(crate) struct MatchState {
    pub(crate) database: Arc<Database>,
    /// The declared state, and the layer of its machine.
    pub(crate) state: u16,
    pub(crate) layer: usize,
    /// The span that the machine's first state plays. The others follow it, and wrap round.
    first_span: usize,
    /// The hidden value that multiplies the rate of those states.
    pub(crate) rate: u16,
    pub(crate) tags: TagFilter,
    pub(crate) interval: f32,
    pub(crate) interval_by: Option<u16>,
    pub(crate) blend_seconds: f64,
    pub(crate) damping: f32,
    pub(crate) steer: f32,
    /// In radians a second.
    pub(crate) max_turn: f32,
    pub(crate) max_distance: f32,
    pub(crate) rate_range: [f32; 2],
    pub(crate) stride_range: [f32; 2],
    /// In radians.
    pub(crate) max_angle: f32,
    /// Whether the schema looks into the past.
    pub(crate) has_past: bool,
    /// The spans that loop on the spot.
    pub(crate) idles: Box<[usize]>,
}

/// Whether a span is a loop whose root neither travels nor turns.
fn is_idle(rig: &Rig, contents: &Contents, index: usize) -> bool {
    let span = &contents.spans[index];
    let track = rig.find_clip(&span.clip).ok().and_then(|clip| clip.notes().root_motion.as_ref());
    track.filter(|_| span.loops).is_some_and(|track| {
        let mut steps =
            (1..=span.count).map(|frames| span.travel(track, 0.0, f64::from(frames) * span.interval));
        steps.all(|step| {
            step.position.length() < IDLE_SWAY * contents.body.size && step.heading.abs() < IDLE_TURN
        })
    })
}

impl MatchState {
    /// The state's own filter with the host's, unless no frame passes both.
    #[inline]
    pub(crate) fn tags_with(&self, hosts: TagFilter) -> Option<TagFilter> {
        Some(self.tags.and(hosts))
            .filter(|&tags| tags == self.tags || self.database.contents.has_frames(tags))
    }

    /// The span that a state of its machine plays. `None` for the inactive state.
    #[inline]
    pub(crate) fn span_of(&self, graph: &Graph, state: u16) -> Option<usize> {
        let (place, count) = (usize::from(state) - graph.layers[self.layer].states.start, self.span_count());
        let span = place + self.first_span;
        (place < count).then(|| if span < count { span } else { span - count })
    }

    pub(crate) fn state_of(&self, graph: &Graph, span: usize) -> u16 {
        (graph.layers[self.layer].states.start
            + (span + self.span_count() - self.first_span) % self.span_count()) as u16
    }

    #[inline]
    fn span_count(&self) -> usize {
        self.database.contents.spans.len()
    }
}

/// Declares a machine for each match state, after all other statements.
pub(super) fn add_machines(mut lines: Vec<Line>) -> Vec<Line> {
    let mut machines: Vec<Line> = Vec::new();
    for (line, statement) in &lines {
        let Statement::State(StateDesc { path, plays: Plays::Match(..), .. }) = statement else { continue };
        let machine = |name: String| Statement::Machine { name };
        let mut added = machine(format!("{path} (match)"));
        if machines.iter().any(|(_, other)| *other == added) {
            added = machine(format!("{path} (match {})", machines.len() + 1));
        }
        machines.push((*line, added));
    }
    lines.extend(machines);
    lines
}

impl Compiler<'_> {
    /// The one point of a match state, which is its machine.
    pub(super) fn play_database(
        &mut self,
        desc: &StateDesc,
        (name, options): (&str, &MatchOptions),
        line: usize,
    ) -> Result<PendingClip> {
        let layer = &self.layers[self.layers.len() - 1];
        let require = |holds: bool, reason: &str| ensure(holds, line, || reason.into());
        require(layer.role != Role::Slot, "a section plays clips, and no database")?;
        require(
            !layer.is_after_ik && !layer.mode.is_additive(),
            "an additive or after_ik layer cannot match",
        )?;
        require(
            matches!(desc.handover, None | Some(Handover::Inertialize(_))),
            "a match state only inertializes",
        )?;
        let is_timed = desc.time_by.is_some() || desc.speed_by.is_some() || desc.direction_by.is_some();
        require(
            !is_timed && desc.sync.is_none() && desc.start == 0.0 && desc.playback == Playback::Loop,
            "a match state chooses its own time, speed and direction, and cannot be given them",
        )?;
        let database = self.rig.find_database(Some(name));
        let advice =
            |cause| format!("{cause}: declare it with `database` in the project file, and load the package");
        let database = database.map_err(advice).on_line(line)?.clone();
        let bits = |names: &[String]| {
            names.iter().try_fold(0, |bits, name| database.find_tag(name).map(|bit| bits | bit))
        };
        let tags = TagFilter::new(bits(&options.with).on_line(line)?, bits(&options.without).on_line(line)?);
        let contents = &database.contents;
        require(
            contents.has_frames(tags),
            "no frame of the database has the tags after `with` and lacks those after `without`",
        )?;

        let within = |what: &str, value: Option<f64>, usual: f64, [low, high]: [f64; 2]| {
            let value = value.unwrap_or(usual);
            ensure((low..=high).contains(&value), line, || format!("{what} must be from {low} to {high}"))
                .map(|()| value as f32)
        };
        let machine = self.match_machines.next().ok_or("a match state has no machine").on_line(line)?;
        let mut times = contents.channels.iter().flat_map(|channel| channel.feature.times());
        let state = MatchState {
            state: self.states.len() as u16,
            layer: self.machines[machine].layer,
            first_span: contents.span_of(contents.start),
            tags,
            interval: within("interval", options.interval, INTERVAL, [0.001, 10.0])?,
            interval_by: options.interval_by.as_deref().map(|name| self.number(name, line)).transpose()?,
            blend_seconds: desc.handover.map_or(BLEND_SECONDS, Handover::seconds),
            damping: within("damp", options.damping, Predictor::DAMPING.into(), [0.01, 10.0])?,
            steer: within("steer", options.steer, STEER, [0.0, 10.0])?,
            max_turn: within("max_turn", options.max_turn, MAX_TURN_DEGREES, [0.0, 3600.0])?.to_radians(),
            max_distance: within("max_distance", options.max_distance, MAX_DISTANCE, [0.0, 1e6])?,
            rate_range: desc.rate_range.unwrap_or(RATE_RANGE).map(|it| it as f32),
            stride_range: desc.stride_range.unwrap_or(STRIDE_RANGE).map(|it| it as f32),
            max_angle: desc.max_angle.unwrap_or(MAX_DEGREES).to_radians() as f32,
            has_past: times.any(|&time| time < 0.0),
            idles: (0..contents.spans.len()).filter(|&at| is_idle(self.rig, contents, at)).collect(),
            rate: self.logic.hide(&[1.0]) as u16,
            database: database.clone(),
        };
        self.logic.match_states.push(state);
        let part = self.play_machine(self.machines[machine].name, 1.0, line)?;
        part.ok_or("a match state has no machine").on_line(line)
    }

    /// Gives the last layer its states, if it is the machine of a match state.
    pub(super) fn add_spans(&mut self, line: usize) -> Result<()> {
        let own = self.logic.match_states.iter().find(|state| state.layer + 1 == self.layers.len());
        let Some(&MatchState { ref database, first_span, rate, .. }) = own else { return Ok(()) };
        let contents = &database.clone().contents;
        for index in (first_span..contents.spans.len()).chain(0..first_span) {
            let span = &contents.spans[index];
            let earlier =
                contents.spans[..index].iter().rev().take_while(|other| other.clip == span.clip).count();
            let path =
                if earlier == 0 { span.clip.to_string() } else { format!("{} ({})", span.clip, earlier + 1) };
            let time = if index == first_span { span.time_of(contents.start) } else { span.start };
            let desc = StateDesc {
                playback: if span.loops { Playback::Loop } else { Playback::Once },
                start: (time / span.duration).min(1.0),
                ..StateDesc::new(path, Plays::Clip(span.clip.to_string()))
            };
            self.add_hidden_state(desc, line)?;
            let added = self.states.len() - 1;
            self.states[added].rate.parameter = Some(rate);
            ensure(span.fits(&self.clips.used[usize::from(self.parts[added][0].clip)]), line, || {
                format!(
                    "clip '{}' is not as the database has it: declare the changed clip under another name",
                    span.clip
                )
            })?;
        }
        Ok(())
    }
}

/// Checks the match states, and gives the graph their database's legs unless it has declared some.
pub(super) fn finish(graph: &mut Graph) -> Result<()> {
    for state in &graph.logic.match_states {
        let is_free =
            graph.states[graph.layers[state.layer].states.clone()].iter().all(|it| it.group.is_none());
        ensure(is_free, graph.state(state.state).line, || {
            "a match state cannot be part of a blend or a sync group".into()
        })?;
    }
    if let Some(state) = graph.logic.match_states.first().filter(|_| graph.logic.legs.is_none()) {
        let Body { legs, chest, .. } = &state.database.contents.body;
        let legs: Vec<_> = legs.iter().map(|leg| leg.map(|joint| joint as usize)).collect();
        let with_chest =
            |chest: Option<u32>| Legs::new(&graph.rig, &legs, chest.map(|it| (it as usize, PELVIS_SHARE)));
        graph.logic.legs = with_chest(*chest).or_else(|_| with_chest(None)).ok().map(Arc::new);
    }
    Ok(())
}

impl Graph {
    #[inline]
    pub(crate) fn has_match_state(&self) -> bool {
        self.features.matching
    }

    /// The match state whose machine a layer is.
    #[inline]
    pub(crate) fn match_state_of(&self, layer: usize) -> Option<&MatchState> {
        self.logic.match_states.iter().find(|state| state.layer == layer)
    }
}
