//! The statements of a graph, one per line. `docs/graphs.md` gives the syntax of each.

use crate::asset::{ClipEvent, Marker, RootMode};
use crate::pose::LayerMode;
use glam::Vec3;
use serde::{Deserialize, Serialize};

/// One line of a graph. Some belong to the last mask, clip, layer or state before them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Statement {
    /// A value that the host sets. A bool starts at 0 or 1, and a trigger at 0.
    Parameter { name: String, kind: ParameterKind, initial: f64 },
    /// A mask, in which every joint starts at 0.
    Mask { name: String },
    /// In the last mask, as [`Mask::set_subtree`](crate::Mask::set_subtree).
    Subtree { joint: String, weight: f32, feather: u32 },
    /// In the last mask, one joint's weight.
    Joint { joint: String, weight: f32 },
    /// For mirrored clips, as [`Mirror::pairs_by_name`](crate::Mirror::pairs_by_name).
    MirrorSides { left: String, right: String },
    /// For mirrored clips, two joints that mirror each other.
    MirrorPair { left: String, right: String },
    /// For mirrored clips, the direction from one side to the other, if it is not +X.
    MirrorNormal(Vec3),
    /// A clip of the rig, prepared or annotated.
    Clip(ClipDesc),
    /// An event of the last clip. An infinite time is the clip's end.
    Event(ClipEvent),
    /// A sync marker of the last clip.
    Marker(Marker),
    /// A sync group. With `blends_pace`, states that cross-fade also blend their speeds; otherwise the leader
    /// alone sets the speed.
    Sync { name: String, by: SyncBy, blends_pace: bool },
    /// A layer with its own state machine, applied on top of the earlier layers.
    Layer(LayerDesc),
    /// A state of the last layer. The first one is the layer's initial state.
    State(StateDesc),
    /// A clip in the last state's blend space. A negative rate plays it in reverse. Only a 2D space has `y`.
    Point { clip: String, x: f32, y: Option<f32>, rate: f64 },
    /// A transition of the last layer.
    Transition(TransitionDesc),
    /// Which rules the graph follows, 1 or 2. It must be the first statement; without it the version is 1.
    Version(u32),
    /// A parameter with options, such as damping.
    ParameterWithOptions(ParameterDesc),
    /// An event window of the last clip. An infinite time is the clip's end, and an `end` before `start` makes it
    /// cross the loop's seam.
    Window { name: String, start: f64, end: f64, value: f32 },
    /// A slot of the last layer, with its default blend times in seconds. Sections and transitions may follow.
    Slot { name: String, blend_in: f64, blend_out: f64 },
    /// A section of the last slot.
    Section(StateDesc),
    /// A state machine that an earlier state or point plays. Its states and transitions follow.
    Machine { name: String },
    /// A blend space that an earlier state or point plays. It is a machine with this one state.
    Tree(StateDesc),
    /// A curve of the last clip, as linear keys of a time and a value. An infinite time is the clip's end.
    Curve { name: String, keys: Vec<(f64, f32)> },
    /// The goals with this label keep the share of their weight that the parameter gives.
    Label { label: String, parameter: String },
    /// The parameter is fed to the stack as the contact weight of the leg with this index.
    Contact { leg: u8, parameter: String },
    /// A leg for stride and orientation warping.
    Leg { hip: String, knee: String, ankle: String },
    /// The joint that keeps its facing under orientation warping, and the share of the turn that the pelvis takes.
    Chest { joint: String, pelvis_share: f32 },
}

/// A slot's blend-in and blend-out times, unless it gives others.
pub(crate) const SLOT_BLEND_SECONDS: f64 = 0.2;

/// The share of an orientation warp that the pelvis takes, unless the graph gives another.
pub(crate) const PELVIS_SHARE: f32 = 0.6;

/// A parameter with options.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParameterDesc {
    /// Unique in the graph.
    pub name: String,
    /// Its type.
    pub kind: ParameterKind,
    /// A bool starts at 0 or 1, and a trigger at 0.
    pub initial: f64,
    /// The smoothing time of a float in seconds. Zero means no damping.
    pub damping: f64,
    /// The period of a damped angle, such as 360. Zero means that it does not wrap.
    pub wrap: f64,
    /// The seconds for which a trigger waits for a transition to use it. Zero means one tick.
    pub buffer: f64,
    /// What sets a float in place of the host.
    pub source: Option<ParameterSource>,
    /// Its values where the source is 0 and 1.
    pub range: [f64; 2],
}

/// What drives a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ParameterSource {
    /// The named curve, as the layers blend it.
    Curve(String),
    /// A layer, and the path of a state or group whose weight in it counts.
    State(String, String),
    /// 1 while the named event window is open.
    Window(String),
}

impl ParameterDesc {
    /// A parameter that starts at 0 and has no options.
    pub fn new(name: impl Into<String>, kind: ParameterKind) -> Self {
        Self {
            name: name.into(),
            kind,
            initial: 0.0,
            damping: 0.0,
            wrap: 0.0,
            buffer: 0.0,
            source: None,
            range: [0.0, 1.0],
        }
    }
}

impl Statement {
    /// The parameter that it declares, with or without options.
    pub fn parameter(&self) -> Option<ParameterDesc> {
        match self {
            &Self::Parameter { ref name, kind, initial } => {
                Some(ParameterDesc { initial, ..ParameterDesc::new(name, kind) })
            }
            Self::ParameterWithOptions(desc) => Some(desc.clone()),
            _ => None,
        }
    }
}

/// The type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// True or false.
    Bool,
    /// A 32-bit integer.
    Int,
    /// A finite float.
    Float,
    /// True for the one tick after it is fired.
    Trigger,
}

/// What the members of a sync group share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SyncBy {
    /// The fraction of the way from one named marker to the next.
    #[default]
    Markers,
    /// The fraction of the whole clip.
    Phase,
}

/// The reference pose of an additive clip; see [`AdditiveReference`](crate::AdditiveReference).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AdditiveFrom {
    /// The rest pose.
    Rest,
    /// The named clip at a time in seconds.
    Frame(String, f64),
    /// The named clip.
    Clip(String),
    /// No reference: the keys are already deltas.
    Given,
}

/// How a clip is prepared. The steps are applied in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClipDesc {
    /// The name by which states refer to it.
    pub name: String,
    /// The rig's clip that it is made from, if that has another name.
    pub source: Option<String>,
    /// Root motion to extract.
    pub root_motion: Option<RootMode>,
    /// The joint to extract it from, if not the first.
    pub root_joint: Option<String>,
    /// For a clip that plays in place: its velocity in Y-up metres a second.
    pub travel: Option<Vec3>,
    /// Swaps left and right.
    pub is_mirrored: bool,
    /// Makes it an additive clip.
    pub additive: Option<AdditiveFrom>,
    /// Its rotation deltas are in model space, for a layer of [`LayerMode::ModelSpaceAdditive`].
    pub is_in_model_space: bool,
}

impl ClipDesc {
    /// The rig's clip of this name, as it is.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// A layer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LayerDesc {
    /// Unique in the graph.
    pub name: String,
    /// How it acts on the layers beneath.
    pub mode: LayerMode,
    /// From 0 to 1.
    pub weight: f32,
    /// A parameter that multiplies the weight. The product is clamped.
    pub weight_by: Option<String>,
    /// The name of a mask.
    pub mask: Option<String>,
    /// Whether it contributes root motion. By default it does unless the layer is additive or masked.
    pub moves_root: Option<bool>,
    /// Whether it is applied after the constraint stack.
    pub is_after_ik: bool,
}

impl LayerDesc {
    /// An override layer at full weight.
    pub fn new(name: impl Into<String>) -> Self {
        let (name, mode) = (name.into(), LayerMode::Override);
        Self { name, mode, weight: 1.0, weight_by: None, mask: None, moves_root: None, is_after_ik: false }
    }
}

/// What a state plays.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Plays {
    /// Nothing: the layers beneath show through.
    Nothing,
    /// The named clip.
    Clip(String),
    /// A 1D blend space of the points that follow, along the named parameter.
    Blend1d(String),
    /// A 2D blend space of the points that follow, triangulated over the two named parameters.
    Blend2d(String, String),
    /// The named machine or tree.
    Machine(String),
    /// The point that is nearest to the named parameter.
    Select(String),
    /// A random point, drawn on entry. The named parameter is the seed.
    Random(String),
    /// The pose that the host gives under this name.
    Pose(String),
}

/// A parameter that sets a state's time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum TimeSource {
    /// In seconds of the state's heaviest clip.
    Seconds(String),
    /// From 0 to 1.
    Phase(String),
    /// The metres that are left, for distance matching. They are those of the clip's root motion up to its end,
    /// unless a curve of the clip is named too.
    Distance(String, Option<String>),
}

impl Plays {
    /// Whether `point` statements follow.
    pub(crate) fn has_points(&self) -> bool {
        matches!(self, Self::Blend1d(_) | Self::Blend2d(..) | Self::Select(_) | Self::Random(_))
    }
}

/// What a state does at the ends of its clips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Playback {
    /// It loops.
    #[default]
    Loop,
    /// It stops.
    Once,
    /// It reverses direction.
    PingPong,
}

/// A state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StateDesc {
    /// The state's path, such as `air/jump` for a state in the group `air`.
    pub path: String,
    /// What it plays.
    pub plays: Plays,
    /// What it does at the ends.
    pub playback: Playback,
    /// Clip seconds for each second. Negative plays in reverse; zero pauses.
    pub rate: f64,
    /// A parameter that multiplies the rate.
    pub rate_by: Option<String>,
    /// The phase that it starts at, from 0 to 1.
    pub start: f64,
    /// The name of its sync group.
    pub sync: Option<String>,
    /// A gameplay event that fires when it is entered.
    pub on_enter: Option<String>,
    /// A gameplay event that fires when it is exited.
    pub on_exit: Option<String>,
    /// Whether the host starts it with a call, so that no transition has to lead to it.
    pub is_played_by_host: bool,
    /// How a selection changes to another point, or how a section leads to the next.
    pub handover: Option<Handover>,
    /// The part of its clip that a section plays, in seconds. An infinite time is the clip's end.
    pub span: Option<[f64; 2]>,
    /// The section that follows this one.
    pub next: Option<String>,
    /// Sets its time, in place of the clock. The state does not loop.
    pub time_by: Option<TimeSource>,
    /// A parameter in metres a second, which its rate and its stride follow.
    pub speed_by: Option<String>,
    /// The least and the most by which that multiplies the rate.
    pub rate_range: Option<[f64; 2]>,
    /// The least and the most by which that multiplies the stride.
    pub stride_range: Option<[f64; 2]>,
    /// A parameter that gives the direction of travel, in radians about +Y from +Z.
    pub direction_by: Option<String>,
    /// The most degrees by which that turns the legs.
    pub max_angle: Option<f64>,
}

impl StateDesc {
    /// How a selection changes, unless its state says otherwise.
    pub const SELECTION_FADE: Handover = Handover::Fade(0.2);

    /// A state that loops at the rate 1.
    pub fn new(path: impl Into<String>, plays: Plays) -> Self {
        Self {
            path: path.into(),
            plays,
            playback: Playback::Loop,
            rate: 1.0,
            rate_by: None,
            start: 0.0,
            sync: None,
            on_enter: None,
            on_exit: None,
            is_played_by_host: false,
            handover: None,
            span: None,
            next: None,
            time_by: None,
            speed_by: None,
            rate_range: None,
            stride_range: None,
            direction_by: None,
            max_angle: None,
        }
    }
}

/// How a transition blends from one state to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Handover {
    /// Switches immediately.
    #[default]
    Cut,
    /// Cross-fades: both states play for this many seconds, while the weight eases from one to the other.
    Fade(f64),
    /// Only the new state plays, and its offset from the old pose decays over this many seconds.
    Inertialize(f64),
}

impl Handover {
    /// The duration in seconds.
    pub fn seconds(self) -> f64 {
        match self {
            Self::Cut => 0.0,
            Self::Fade(seconds) | Self::Inertialize(seconds) => seconds,
        }
    }
}

/// A transition.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TransitionDesc {
    /// A state, a group of states, or `any`.
    pub from: String,
    /// A state, a group, which is entered at its first state, or `previous`.
    pub to: String,
    /// How it blends to the new state.
    pub handover: Handover,
    /// Among the transitions from one state or group, the larger wins.
    pub priority: i32,
    /// The phase to start at, in place of the state's own.
    pub start: Option<f64>,
    /// Whether a transition from a group is taken even when the layer is already in the target state.
    pub restarts: bool,
    /// The layer takes no other transition until this one is over.
    pub is_uninterruptible: bool,
    /// The condition, such as `grounded and speed > 0.1 or jump`. An empty one is always true.
    pub when: String,
    /// A parameter that multiplies the handover's seconds.
    pub duration_by: Option<String>,
}

impl TransitionDesc {
    /// A transition that is taken when a condition holds.
    pub fn new(
        from: impl Into<String>,
        to: impl Into<String>,
        handover: Handover,
        when: impl Into<String>,
    ) -> Self {
        Self { from: from.into(), to: to.into(), handover, when: when.into(), ..Self::default() }
    }
}

pub(crate) const PARAMETER_KINDS: [(&str, ParameterKind); 4] = [
    ("bool", ParameterKind::Bool),
    ("int", ParameterKind::Int),
    ("float", ParameterKind::Float),
    ("trigger", ParameterKind::Trigger),
];
pub(crate) const ROOT_MODES: [(&str, RootMode); 4] = [
    ("planar", RootMode::Planar),
    ("translation", RootMode::PlanarTranslation),
    ("full", RootMode::Full),
    ("hips", RootMode::Hips),
];
pub(crate) const SYNC_MODES: [(&str, SyncBy); 2] = [("markers", SyncBy::Markers), ("phase", SyncBy::Phase)];
pub(crate) const LAYER_MODES: [(&str, LayerMode); 4] = [
    ("override", LayerMode::Override),
    ("model_space", LayerMode::ModelSpace),
    ("additive", LayerMode::Additive),
    ("model_space_additive", LayerMode::ModelSpaceAdditive),
];
pub(crate) const PLAYBACKS: [(&str, Playback); 3] =
    [("loop", Playback::Loop), ("once", Playback::Once), ("ping_pong", Playback::PingPong)];
pub(crate) const TRUTHS: [(&str, bool); 2] = [("true", true), ("false", false)];

/// The word for a value, from one of the tables above.
pub(crate) fn keyword<T: PartialEq>(choices: &[(&'static str, T)], value: T) -> &'static str {
    choices.iter().find(|(_, choice)| *choice == value).map_or("", |&(keyword, _)| keyword)
}
