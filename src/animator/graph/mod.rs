//! A compiled graph: flat tables that all its characters share.

mod checks;
mod clips;
mod compile;
pub(super) mod condition;
pub(super) mod drivers;
mod dump;
mod inspect;
mod lint;
pub(super) mod logic;
mod machine;
pub(super) mod matching;
mod nesting;
mod slots;
pub(super) mod space;
pub(super) mod spread;
mod states;
pub(super) mod sync;
mod synced_clips;
pub(super) mod windows;

pub use inspect::{Comparison, Exit};

use super::text::{self, Handover, ParameterKind, Playback};
use crate::asset::{Binding, Clip, Label, Rig};
use crate::constraints::TagTrack;
use crate::error::{Error, Result};
use crate::import::Source;
use crate::pose::ops::LayerBlend;
use crate::pose::{Curves, LayerMode, Mask};
use crate::warning::Warning;
use condition::{Condition, Subject, Threshold};
use logic::LogicTables;
use space::BlendSpace;
use spread::Spread;
use std::sync::Arc;
use sync::SyncedClip;

/// The limit lets a `u32` hold one bit per layer.
pub(super) const MAX_LAYERS: usize = 32;

/// Options for compiling a graph.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GraphOptions {
    /// Each track is fed to the constraint stack while its clip plays.
    pub tag_tracks: Vec<Arc<TagTrack>>,
}

/// Layers of state machines, checked and compiled for a rig. Immutable, and shared by all its characters.
#[derive(Debug)]
pub struct Graph {
    pub(super) rig: Arc<Rig>,
    pub(crate) text: Label,
    pub(super) options: GraphOptions,
    /// A hash of everything that a checkpoint depends on.
    pub(super) id: u64,
    pub(super) version: u32,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) clips: Vec<GraphClip>,
    /// For each clip.
    pub(crate) bindings: Vec<Arc<Binding>>,
    pub(crate) masks: Vec<Mask>,
    pub(crate) layers: Vec<Layer>,
    pub(crate) states: Vec<State>,
    pub(super) transitions: Vec<Transition>,
    pub(super) groups: Vec<Group>,
    pub(crate) event_names: Vec<Label>,
    pub(super) curves: Curves,
    pub(super) features: Features,
    pub(super) spread: Spread,
    pub(super) logic: LogicTables,
    warnings: Vec<Warning>,
}

/// The features that a graph uses, so that a tick can skip the others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Features {
    pub(super) events: bool,
    pub(super) gameplay_events: bool,
    /// A clip has an event, besides any windows.
    pub(super) clip_events: bool,
    pub(super) root_motion: bool,
    pub(super) triggers: bool,
    pub(super) tags: bool,
    /// A state has a transition that depends on its own progress.
    pub(super) timed_exits: bool,
    /// A layer can leave its first state without an unannounced call of `Animator::play`.
    pub(super) transitions: bool,
    /// It uses any of [`LogicTables`].
    pub(super) logic: bool,
    /// A bit for each layer in which a state plays a nested machine or tree.
    pub(super) parent_layers: u32,
    /// Its lists may take more than clips, or have layers after the constraint stack.
    pub(super) sources: bool,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) name: Label,
    pub(crate) kind: ParameterKind,
    /// The graph's logic takes part in setting it.
    pub(super) has_options: bool,
    pub(super) is_driven: bool,
}

#[derive(Debug)]
pub(crate) struct GraphClip {
    pub(crate) clip: Arc<Clip>,

    /// For each of its curves, the index among the graph's.
    pub(super) curves: Vec<usize>,
    pub(super) tags: Vec<Arc<TagTrack>>,
}

#[derive(Debug)]
pub(crate) struct Layer {
    pub(crate) name: Label,
    pub(crate) mode: LayerMode,
    /// The index in the graph's masks. Layers with the same mask share one.
    pub(super) mask: Option<u8>,
    pub(super) weight: Scaled,
    pub(super) moves_root: bool,
    /// The first is the initial state.
    pub(super) states: std::ops::Range<usize>,
    pub(super) role: Role,
    pub(super) is_after_ik: bool,
    /// The declared layer whose blend it is part of. It has that layer's mode and mask.
    pub(super) root: usize,
    /// For a declared layer, the layers of its blend. Each comes before those to which it passes weight: the slots from the top
    /// down, the root itself, and the machines.
    pub(super) family: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A declared layer that plays only its own clips, before the constraint stack.
    Plain,
    /// Any other declared layer.
    Root,
    Slot,
    Machine,
}

/// A number, times a parameter if there is one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scaled {
    factor: f64,
    parameter: Option<u16>,
}

impl Scaled {
    pub(super) fn can_change(self) -> bool {
        self.parameter.is_some()
    }

    /// What it is when its parameter has this value.
    pub(super) fn value_with(self, parameter: f64) -> f64 {
        self.factor * parameter
    }

    #[inline]
    pub(super) fn value(self, parameters: &[f64]) -> f64 {
        self.parameter.map_or(self.factor, |parameter| self.factor * parameters[usize::from(parameter)])
    }
}

#[derive(Debug)]
pub(crate) struct State {
    pub(crate) path: Label,
    pub(crate) layer: usize,
    pub(super) playback: Playback,
    pub(super) rate: Scaled,
    pub(super) start: f64,
    pub(super) group: Option<u16>,
    pub(super) space: BlendSpace,
    pub(super) synced_clips: Vec<SyncedClip>,
    /// The number of sync segments after which playback repeats.
    pub(super) period: usize,
    /// The outgoing transitions, in the order in which they are tried.
    pub(super) exits: Vec<u16>,
    /// The values of its own progress that those transitions compare with.
    pub(super) thresholds: Vec<(Subject, Threshold)>,
    pub(super) on_enter: Option<u32>,
    pub(super) on_exit: Option<u32>,
    is_played_by_host: bool,
    line: usize,
}

#[derive(Debug)]
pub(super) struct Transition {
    pub(super) change: StateChange,
    pub(super) condition: Condition,
    /// The parameter that multiplies its duration.
    pub(super) duration_by: Option<u16>,
    /// It leads to the layer's previous state, and not to that of `change`.
    pub(super) returns: bool,
    line: usize,
}

/// A layer's change to another state.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct StateChange {
    pub(super) to: u16,
    pub(super) handover: Handover,
    pub(super) start: Option<f64>,
    pub(super) is_uninterruptible: bool,
    /// Only the host's requests outlast a tick.
    #[serde(skip)]
    pub(super) cause: Cause,
}

/// What has asked for a state change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Cause {
    #[default]
    Host,
    Transition(u16),
    /// A slot's section has ended, and another follows.
    NextSection,
    /// A slot's last section is about to end.
    BlendOut,
    /// A selector has changed.
    Selection,
}

impl StateChange {
    pub(super) fn new(to: u16, handover: Handover, start: Option<f64>, cause: Cause) -> Self {
        Self { to, handover, start, is_uninterruptible: false, cause }
    }
}

#[derive(Debug)]
pub(super) struct Group {
    name: Label,
    pub(super) blends_pace: bool,
    /// It has members in a nested machine, so its pace is the mean over a whole blend tree.
    pub(super) is_nested: bool,
}

impl Graph {
    /// Checks and compiles a graph's text. A mistake in it gives [`Error::InvalidGraph`] with the line
    /// number.
    pub fn parse(rig: &Arc<Rig>, text: &str, options: &GraphOptions) -> Result<Arc<Self>> {
        compile::compile(rig, text, &text::parse(text)?, options).map(Arc::new)
    }

    /// As [`Graph::parse`], for a file in UTF-8 or UTF-16.
    pub fn load<'a>(
        rig: &Arc<Rig>,
        source: impl Into<Source<'a>>,
        options: &GraphOptions,
    ) -> Result<Arc<Self>> {
        let source = source.into();
        let parse = |bytes: Vec<u8>| Self::parse(rig, &crate::words::decode(&bytes), options);
        source.bytes().and_then(parse).map_err(|error| error.in_file(source))
    }

    /// Compiles the same graph for another rig, keeping the tag tracks only if they fit that rig.
    pub fn for_rig(&self, rig: &Arc<Rig>) -> Result<Arc<Self>> {
        let mut options = self.options.clone();
        if !rig.skeleton().has_same_joints(self.rig.skeleton()) {
            options.tag_tracks.clear();
        }
        Self::parse(rig, &self.text, &options)
    }

    /// The rig that it was compiled for.
    #[inline]
    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    /// The text that it was compiled from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each parameter's name and type, by index.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = (&str, ParameterKind)> {
        self.parameters.iter().map(|parameter| (&*parameter.name, parameter.kind))
    }

    /// Each layer's name, by index, from the bottom up. Slots and nested machines count as layers.
    pub fn layers(&self) -> impl ExactSizeIterator<Item = &str> {
        self.layers.iter().map(|layer| &*layer.name)
    }

    /// Each state's layer and path, by index. The indices run through all layers.
    pub fn states(&self) -> impl ExactSizeIterator<Item = (usize, &str)> {
        self.states.iter().map(|state| (state.layer, &*state.path))
    }

    /// The prepared clips that it plays, by index.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = &Arc<Clip>> {
        self.clips.iter().map(|clip| &clip.clip)
    }

    /// The distinct event names, by index.
    pub fn event_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.event_names.iter().map(Label::as_str)
    }

    /// What is legal in the text but probably a mistake, such as an event that can never fire.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The index of the parameter with this name.
    pub fn find_parameter(&self, name: &str) -> Result<usize> {
        position(self.parameters().map(|(name, _)| name), name, "parameter")
    }

    /// The index of the layer with this name.
    pub fn find_layer(&self, name: &str) -> Result<usize> {
        position(self.layers(), name, "layer")
    }

    /// The index of a layer's state with this path, or of the first within the group with this path.
    pub fn find_state(&self, layer: usize, path: &str) -> Result<usize> {
        crate::error::require_index(layer, self.layers.len(), "layer")?;
        let found =
            self.layers[layer].states.clone().find(|&state| is_within(&self.states[state].path, path));
        found.ok_or_else(|| Error::NameNotFound { what: "state", name: path.into() })
    }

    /// The index of an event's name.
    pub fn find_event(&self, name: &str) -> Result<usize> {
        position(self.event_names(), name, "event")
    }

    /// Whether a layer always hides everything beneath it.
    pub(super) fn is_opaque(&self, layer: usize) -> bool {
        let desc = &self.layers[layer];
        let has_clips = self.states.iter().zip(0..).all(|(state, index)| {
            let own = &self.layers[state.layer];
            own.root != layer || !state.synced_clips.is_empty() || own.idle_state() == Some(index)
        });
        has_clips
            && !desc.weight.can_change()
            && self.layer_blend(layer, desc.weight.factor as f32).is_whole()
    }

    /// How a layer is applied at a weight.
    #[inline]
    pub(super) fn layer_blend(&self, layer: usize, weight: f32) -> LayerBlend<'_> {
        let Layer { mode, mask, .. } = self.layers[layer];
        LayerBlend { mode, mask: mask.map(|mask| &self.masks[usize::from(mask)]), weight }
    }

    #[inline]
    pub(super) fn state(&self, state: u16) -> &State {
        &self.states[usize::from(state)]
    }
}

fn position<'a>(mut names: impl Iterator<Item = &'a str>, name: &str, what: &'static str) -> Result<usize> {
    names.position(|other| other == name).ok_or_else(|| Error::NameNotFound { what, name: name.into() })
}

/// Whether a path is `group` or lies below it.
fn is_within(path: &str, group: &str) -> bool {
    path.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Turns an error into an [`Error::InvalidGraph`] at a line.
trait OnLine<T> {
    fn on_line(self, line: usize) -> Result<T>;
}

impl<T, E: ToString> OnLine<T> for Result<T, E> {
    fn on_line(self, line: usize) -> Result<T> {
        self.map_err(|reason| Error::InvalidGraph { line, reason: reason.to_string() })
    }
}

fn ensure(holds: bool, line: usize, reason: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::InvalidGraph { line, reason: reason() }) }
}
