//! Building a graph by calls. Each adds one line of the text that docs/graphs.md describes.

use super::graph::compile_with;
use super::{ls_graph, ls_graph_builder, ls_graph_options};
use crate::Result;
use crate::animator::{
    AdditiveFrom, ClipDesc, GraphBuilder, Handover, LayerDesc, Playback, Plays, StateDesc, Statement,
    TransitionDesc,
};
use crate::error::{require, require_finite};
use crate::ffi::arguments::{
    enum_from_c, non_null, optional_text, shared, text, write_out_boxed, write_out_shared,
};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use glam::Vec3;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// What a state does at the ends of its clips.
#[repr(u32)]
pub enum ls_playback {
    LS_PLAYBACK_LOOP = 0,
    LS_PLAYBACK_ONCE = 1,
    LS_PLAYBACK_PING_PONG = 2,
}

/// How a transition blends between states. With a duration of zero, both kinds are a cut.
#[repr(u32)]
pub enum ls_handover {
    /// Cross-fade: both states play while the weight eases from one to the other.
    LS_HANDOVER_FADE = 0,
    /// Inertialization: only the new state plays, and its offset from the old pose decays.
    LS_HANDOVER_INERTIALIZE = 1,
}

pub(super) fn handover(kind: u32, seconds: f64) -> Result<Handover> {
    enum_from_c(kind, &[Handover::Fade(seconds), Handover::Inertialize(seconds)], "the handover")
}

/// How the members of a sync group are kept in step.
#[repr(u32)]
pub enum ls_sync_by {
    /// By sync markers: the fraction of the way from one named marker to the next.
    LS_SYNC_BY_MARKERS = 0,
    /// By normalised time: the fraction of the whole clip.
    LS_SYNC_BY_PHASE = 1,
}

/// An on or off setting that can also be left at its default.
#[repr(u32)]
pub enum ls_switch {
    LS_SWITCH_DEFAULT = 0,
    LS_SWITCH_ON = 1,
    LS_SWITCH_OFF = 2,
}

/// How a graph preprocesses one of the rig's clips. The steps apply in the order of the fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_graph_clip_desc {
    pub struct_size: u32,
    /// The name by which states refer to it.
    pub name: *const c_char,
    /// The rig's clip that it is made from. NULL means the one of the same name.
    pub source: *const c_char,
    pub extracts_root_motion: ls_bool,
    /// An ls_root_mode.
    pub root_mode: u32,
    /// NULL means the first joint.
    pub root_joint: *const c_char,
    /// For a clip that plays in place: its velocity in Y-up metres a second.
    pub travel: ls_vec3,
    pub is_mirrored: ls_bool,
    pub is_additive: ls_bool,
    /// An ls_additive_reference.
    pub reference: u32,
    /// NULL means the clip itself.
    pub reference_clip: *const c_char,
    pub reference_time: f64,
}

growable!(ls_graph_clip_desc {});

/// Describes a layer: a state machine whose pose is applied over the layers before it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_layer_desc {
    pub struct_size: u32,
    /// An ls_layer_mode.
    pub mode: u32,
    /// From 0 to 1. Default: 1.
    pub weight: f32,
    /// An ls_switch: whether the layer contributes root motion. By default it does unless it is additive or
    /// masked.
    pub moves_root: u32,
    pub name: *const c_char,
    /// A parameter that multiplies the weight, or NULL.
    pub weight_by: *const c_char,
    /// The name of a mask, or NULL.
    pub mask: *const c_char,
}

growable!(ls_layer_desc { weight: 1.0 });

/// Describes a state, which plays a clip, or a 1D or 2D blend space over the parameters blend_x and blend_y.
/// With clip, blend_x and blend_y all NULL it is empty.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_state_desc {
    pub struct_size: u32,
    /// An ls_playback.
    pub playback: u32,
    /// The host enters it with ls_animator_play, so it needs no incoming transition.
    pub is_played_by_host: ls_bool,
    /// Such as "air/jump", which is within the group "air".
    pub path: *const c_char,
    pub clip: *const c_char,
    pub blend_x: *const c_char,
    pub blend_y: *const c_char,
    /// A parameter that multiplies the rate, or NULL.
    pub rate_by: *const c_char,
    /// The name of its sync group, or NULL.
    pub sync: *const c_char,
    /// Gameplay events that fire as it is entered and left, or NULL.
    pub on_enter: *const c_char,
    pub on_exit: *const c_char,
    /// Negative plays in reverse; zero pauses. Default: 1.
    pub rate: f64,
    /// The phase (normalised time) that it starts at, from 0 to 1.
    pub start: f64,
}

growable!(ls_state_desc { rate: 1.0 });

/// Describes a transition between states.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_transition_desc {
    pub struct_size: u32,
    /// An ls_handover.
    pub handover: u32,
    /// If several transitions from one state or group are possible, the highest priority wins.
    pub priority: i32,
    /// Allows a transition from a group to be taken even when the layer is already in its destination.
    pub restarts: ls_bool,
    /// The layer takes no other transition until this one is over.
    pub is_uninterruptible: ls_bool,
    /// A state or a group. NULL means any.
    pub from: *const c_char,
    /// A state, or a group, which is entered at its first state.
    pub to: *const c_char,
    /// The condition, such as "grounded and speed > 0.1 or jump". NULL is always true.
    pub when: *const c_char,
    /// The duration of the blend.
    pub seconds: f64,
    /// The phase to start at. Default: negative, which means the state's own.
    pub start: f64,
}

growable!(ls_transition_desc { start: -1.0 });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_clip_desc_init(desc: *mut ls_graph_clip_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_layer_desc_init(desc: *mut ls_layer_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_state_desc_init(desc: *mut ls_state_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_transition_desc_init(desc: *mut ls_transition_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

/// Creates an empty graph builder. Its calls check their own arguments; ls_graph_builder_build checks the
/// rest.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_builder_create(out: Option<&mut MaybeUninit<*mut ls_graph_builder>>) -> ls_status {
    guard(|| write_out_boxed(out, || Ok(GraphBuilder::new())))
}

/// Frees a builder. Graphs that it built stay alive.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_builder_destroy(builder: Option<Box<ls_graph_builder>>) {
    drop(builder);
}

/// Compiles the graph, as ls_graph_parse does. Each builder call adds one line of text, counted from 1, and
/// an error quotes the line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_build(
    builder: Option<&ls_graph_builder>,
    rig: *const ls_rig,
    options: *const ls_graph_options,
    out: Option<&mut MaybeUninit<*mut ls_graph>>,
) -> ls_status {
    // SAFETY: `rig` is NULL or a live handle; `options` is NULL or initialised, with valid pointers.
    guard(|| unsafe {
        write_out_shared(out, || {
            compile_with(options, |options| {
                non_null(builder, "the builder")?.build(&shared(rig, "the rig")?, options)
            })
        })
    })
}

/// The body of an export that adds a line.
pub(super) fn add(
    builder: Option<&mut GraphBuilder>,
    statement: impl FnOnce() -> Result<Statement>,
) -> ls_status {
    guard(|| {
        let (builder, statement) = (non_null(builder, "the builder")?, statement()?);
        require_finite(has_finite_numbers(&statement), "every number of a graph's statement")?;
        builder.add(&statement);
        Ok(())
    })
}

fn has_finite_numbers(statement: &Statement) -> bool {
    // Positive infinity stands for a clip's end.
    let is_time = |seconds: f64| seconds > f64::NEG_INFINITY;
    match statement {
        Statement::Parameter { initial, .. } => initial.is_finite(),
        Statement::Subtree { weight, .. } | Statement::Joint { weight, .. } => weight.is_finite(),
        Statement::MirrorNormal(normal) => normal.is_finite(),
        Statement::Clip(clip) => {
            clip.travel.is_none_or(Vec3::is_finite)
                && !matches!(clip.additive, Some(AdditiveFrom::Frame(_, time)) if !time.is_finite())
        }
        Statement::Event(event) => is_time(event.time) && event.value.is_finite(),
        Statement::Marker(marker) => is_time(marker.time),
        Statement::Layer(layer) => layer.weight.is_finite(),
        Statement::State(state) => state.rate.is_finite() && state.start.is_finite(),
        Statement::Point { x, y, rate, .. } => {
            x.is_finite() && y.is_none_or(f32::is_finite) && rate.is_finite()
        }
        Statement::Transition(transition) => {
            transition.handover.seconds().is_finite() && transition.start.is_none_or(f64::is_finite)
        }
        _ => true,
    }
}

/// # Safety
/// As for [`text`].
pub(super) unsafe fn name(name: *const c_char, what: &'static str) -> Result<String> {
    // SAFETY: the caller guarantees that `name` is NULL or a C string.
    unsafe { text(name, what) }.map(Into::into)
}

/// # Safety
/// As for [`text`].
unsafe fn optional(name: *const c_char, what: &'static str) -> Result<Option<String>> {
    // SAFETY: the caller guarantees that `name` is NULL or a C string.
    Ok(unsafe { optional_text(name, what) }?.map(Into::into))
}

/// Declares a clip of the rig, to preprocess it or to give it events and markers. Other clips need no
/// declaration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_clip(
    builder: Option<&mut ls_graph_builder>,
    desc: *const ls_graph_clip_desc,
) -> ls_status {
    // SAFETY: `desc` is NULL or initialised, and its names are NULL or C strings.
    add(builder, || unsafe {
        let desc = sized::read(desc)?;
        let name = name(desc.name, "the clip's name")?;
        let other = optional(desc.reference_clip, "reference_clip")?.unwrap_or(name.clone());
        let additive = match enum_from_c(desc.reference, &[0, 1, 2, 3], "the additive reference")? {
            0 => AdditiveFrom::Rest,
            1 => AdditiveFrom::Frame(other, desc.reference_time),
            2 => AdditiveFrom::Clip(other),
            _ => AdditiveFrom::Given,
        };
        Ok(Statement::Clip(ClipDesc {
            is_in_model_space: false,
            name,
            source: optional(desc.source, "source")?,
            root_motion: (desc.extracts_root_motion != 0).then_some(enum_from_c(
                desc.root_mode,
                &ROOT_MODES,
                "root_mode",
            )?),
            root_joint: optional(desc.root_joint, "root_joint")?,
            travel: Some(desc.travel.into()).filter(|&travel| travel != Vec3::ZERO),
            is_mirrored: desc.is_mirrored != 0,
            additive: (desc.is_additive != 0).then_some(additive),
        }))
    })
}

/// Adds a layer on top of the earlier ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_layer(
    builder: Option<&mut ls_graph_builder>,
    desc: *const ls_layer_desc,
) -> ls_status {
    // SAFETY: `desc` is NULL or initialised, and its names are NULL or C strings.
    add(builder, || unsafe {
        let desc = sized::read(desc)?;
        Ok(Statement::Layer(LayerDesc {
            is_after_ik: false,
            name: name(desc.name, "the layer's name")?,
            mode: enum_from_c(desc.mode, &LAYER_MODES, "the layer mode")?,
            weight: desc.weight,
            weight_by: optional(desc.weight_by, "weight_by")?,
            mask: optional(desc.mask, "mask")?,
            moves_root: enum_from_c(desc.moves_root, &[None, Some(true), Some(false)], "moves_root")?,
        }))
    })
}

/// Adds a state to the last layer. A layer's first state is its entry state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_state(
    builder: Option<&mut ls_graph_builder>,
    desc: *const ls_state_desc,
) -> ls_status {
    // SAFETY: `desc` is NULL or initialised, and its names are NULL or C strings.
    add(builder, || unsafe {
        let desc = sized::read(desc)?;
        require(
            desc.clip.is_null() || desc.blend_x.is_null(),
            "a state",
            "given a clip or a blend space, not both",
        )?;
        let plays = match (optional(desc.blend_x, "blend_x")?, optional(desc.blend_y, "blend_y")?) {
            (None, None) => optional(desc.clip, "clip")?.map_or(Plays::Nothing, Plays::Clip),
            (Some(x), None) => Plays::Blend1d(x),
            (x, Some(y)) => Plays::Blend2d(non_null(x, "blend_x")?, y),
        };
        let path = name(desc.path, "the state's path")?;
        Ok(Statement::State(StateDesc {
            playback: enum_from_c(
                desc.playback,
                &[Playback::Loop, Playback::Once, Playback::PingPong],
                "playback",
            )?,
            rate: desc.rate,
            rate_by: optional(desc.rate_by, "rate_by")?,
            start: desc.start,
            sync: optional(desc.sync, "sync")?,
            on_enter: optional(desc.on_enter, "on_enter")?,
            on_exit: optional(desc.on_exit, "on_exit")?,
            is_played_by_host: desc.is_played_by_host != 0,
            ..StateDesc::new(path, plays)
        }))
    })
}

/// Adds a transition to the last layer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_transition(
    builder: Option<&mut ls_graph_builder>,
    desc: *const ls_transition_desc,
) -> ls_status {
    // SAFETY: `desc` is NULL or initialised, and its names are NULL or C strings.
    add(builder, || unsafe {
        let desc = sized::read(desc)?;
        Ok(Statement::Transition(TransitionDesc {
            from: optional(desc.from, "from")?.unwrap_or("any".into()),
            to: name(desc.to, "to")?,
            handover: handover(desc.handover, desc.seconds)?,
            priority: desc.priority,
            start: phase(desc.start),
            restarts: desc.restarts != 0,
            is_uninterruptible: desc.is_uninterruptible != 0,
            when: optional(desc.when, "when")?.unwrap_or_default(),
            duration_by: None,
        }))
    })
}

/// A negative phase stands for none.
pub(super) fn phase(start: f64) -> Option<f64> {
    if start < 0.0 { None } else { Some(start) }
}
