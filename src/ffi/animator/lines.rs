//! The builder's lines that need no descriptor.

use super::builder::{add, name};
use super::graph::PARAMETER_KINDS;
use super::ls_graph_builder;
use crate::Marker;
use crate::animator::{Statement, SyncBy};
use crate::ffi::arguments::{enum_from_c, non_null, text};
use crate::ffi::sized;
use crate::ffi::*;
use std::ffi::c_char;

/// Adds any statement as graph text, such as `version 2`. Several lines may be given at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_text(
    builder: Option<&mut ls_graph_builder>,
    lines: *const c_char,
) -> ls_status {
    guard(|| {
        // SAFETY: `lines` is NULL or a C string.
        non_null(builder, "the builder")?.add_text(unsafe { text(lines, "the text") }?);
        Ok(())
    })
}

/// Adds a parameter of an ls_parameter_kind, with its initial value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_parameter(
    builder: Option<&mut ls_graph_builder>,
    parameter: *const c_char,
    kind: u32,
    initial: f64,
) -> ls_status {
    add(builder, || {
        // SAFETY: `parameter` is NULL or a C string.
        let name = unsafe { name(parameter, "the parameter's name") }?;
        Ok(Statement::Parameter {
            name,
            kind: enum_from_c(kind, &PARAMETER_KINDS, "the parameter's kind")?,
            initial,
        })
    })
}

/// Adds a mask, in which every joint starts at 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_mask(
    builder: Option<&mut ls_graph_builder>,
    mask: *const c_char,
) -> ls_status {
    // SAFETY: `mask` is NULL or a C string.
    add(builder, || Ok(Statement::Mask { name: unsafe { name(mask, "the mask's name") }? }))
}

/// Sets a subtree's weight in the mask just added, as ls_mask_set_subtree does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_mask_subtree(
    builder: Option<&mut ls_graph_builder>,
    joint: *const c_char,
    weight: f32,
    feather: u32,
) -> ls_status {
    // SAFETY: `joint` is NULL or a C string.
    add(builder, || Ok(Statement::Subtree { joint: unsafe { name(joint, "the joint") }?, weight, feather }))
}

/// Sets one joint's weight in the mask just added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_mask_joint(
    builder: Option<&mut ls_graph_builder>,
    joint: *const c_char,
    weight: f32,
) -> ls_status {
    // SAFETY: `joint` is NULL or a C string.
    add(builder, || Ok(Statement::Joint { joint: unsafe { name(joint, "the joint") }?, weight }))
}

/// For mirrored clips: pairs the joints whose names differ only by `left` and `right`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_mirror_sides(
    builder: Option<&mut ls_graph_builder>,
    left: *const c_char,
    right: *const c_char,
) -> ls_status {
    // SAFETY: `left` and `right` are NULL or C strings.
    add(builder, || unsafe {
        Ok(Statement::MirrorSides { left: name(left, "left")?, right: name(right, "right")? })
    })
}

/// Pairs two joints, for mirrored clips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_mirror_pair(
    builder: Option<&mut ls_graph_builder>,
    left: *const c_char,
    right: *const c_char,
) -> ls_status {
    // SAFETY: `left` and `right` are NULL or C strings.
    add(builder, || unsafe {
        Ok(Statement::MirrorPair { left: name(left, "left")?, right: name(right, "right")? })
    })
}

/// Sets the mirror plane's normal, for mirrored clips. Default: +X.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_builder_add_mirror_normal(
    builder: Option<&mut ls_graph_builder>,
    normal: Option<&ls_vec3>,
) -> ls_status {
    add(builder, || Ok(Statement::MirrorNormal((*non_null(normal, "the normal")?).into())))
}

/// Adds an event to the clip just added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_event(
    builder: Option<&mut ls_graph_builder>,
    event: *const ls_cue,
) -> ls_status {
    // SAFETY: `event` is NULL or initialised, and its name is NULL or a C string.
    add(builder, || unsafe { sized::read(event)?.event().map(Statement::Event) })
}

/// Adds a sync marker to the clip just added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_marker(
    builder: Option<&mut ls_graph_builder>,
    marker: *const c_char,
    time: f64,
) -> ls_status {
    // SAFETY: `marker` is NULL or a C string.
    add(builder, || Ok(Statement::Marker(Marker::new(unsafe { name(marker, "the marker's name") }?, time))))
}

/// Adds a sync group; `by` is an ls_sync_by. With blends_pace, states that cross-fade also blend their
/// speeds; otherwise the leader sets the speed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_sync_group(
    builder: Option<&mut ls_graph_builder>,
    group: *const c_char,
    by: u32,
    blends_pace: ls_bool,
) -> ls_status {
    add(builder, || {
        let by = enum_from_c(by, &[SyncBy::Markers, SyncBy::Phase], "the sync mode")?;
        // SAFETY: `group` is NULL or a C string.
        let name = unsafe { name(group, "the group's name") }?;
        Ok(Statement::Sync { name, by, blends_pace: blends_pace != 0 })
    })
}

/// Adds a clip to the 1D blend space just added. A negative rate plays it in reverse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_point_1d(
    builder: Option<&mut ls_graph_builder>,
    clip: *const c_char,
    x: f32,
    rate: f64,
) -> ls_status {
    // SAFETY: `clip` is NULL or a C string.
    add(builder, || Ok(Statement::Point { clip: unsafe { name(clip, "the clip") }?, x, y: None, rate }))
}

/// Adds a clip, at a positive rate, to the 2D blend space just added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_builder_add_point_2d(
    builder: Option<&mut ls_graph_builder>,
    clip: *const c_char,
    x: f32,
    y: f32,
    rate: f64,
) -> ls_status {
    // SAFETY: `clip` is NULL or a C string.
    add(builder, || Ok(Statement::Point { clip: unsafe { name(clip, "the clip") }?, x, y: Some(y), rate }))
}
