//! Compiling a graph's text, and reading its tables.

use super::ls_graph;
use crate::animator::{Graph, GraphOptions, ParameterKind};
use crate::ffi::arguments::{
    array, buffer, enum_to_c, indexed, non_null, release, retain, shared, text, write_out, write_out_shared,
};
use crate::ffi::import::send_warning;
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{Label, Result, Source};
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// The type of a parameter.
#[repr(u32)]
pub enum ls_parameter_kind {
    LS_PARAMETER_BOOL = 0,
    LS_PARAMETER_INT = 1,
    LS_PARAMETER_FLOAT = 2,
    /// True for the one tick after it is fired.
    LS_PARAMETER_TRIGGER = 3,
}

pub(super) const PARAMETER_KINDS: [ParameterKind; 4] =
    [ParameterKind::Bool, ParameterKind::Int, ParameterKind::Float, ParameterKind::Trigger];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_graph_options {
    pub struct_size: u32,
    /// Constraint tags for the graph's clips. Each track is fed to the constraint stack while its clip plays.
    /// The graph retains them.
    pub tag_tracks: *const *const ls_tag_track,
    pub tag_track_count: usize,
    /// Receives warnings about what is legal but probably a mistake, such as an event that can never fire.
    /// May be NULL.
    pub on_warning: ls_warning_callback,
    pub warning_user: *mut std::ffi::c_void,
}

growable!(ls_graph_options {});

/// Calls `compile` with the options, and reports the graph's warnings.
///
/// # Safety
/// `options` is NULL or initialised, and its array holds live tag tracks.
pub(super) unsafe fn compile_with(
    options: *const ls_graph_options,
    compile: impl FnOnce(&GraphOptions) -> Result<Arc<Graph>>,
) -> Result<Arc<Graph>> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe {
        let options = sized::read_options(options)?;
        let tracks = array(options.tag_tracks, options.tag_track_count, "tag_tracks")?;
        let tag_tracks = tracks.iter().map(|&track| shared(track, "a tag track")).collect::<Result<_>>()?;
        let graph = compile(&GraphOptions { tag_tracks })?;
        graph
            .warnings()
            .iter()
            .for_each(|warning| send_warning(options.on_warning, options.warning_user, warning.clone()));
        Ok(graph)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_options_init(options: *mut ls_graph_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

/// Compiles an animation graph from text. An error returns LS_ERROR_INVALID_GRAPH, with a message that starts
/// with the line number. Release the graph with ls_graph_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_parse(
    rig: *const ls_rig,
    graph_text: *const c_char,
    options: *const ls_graph_options,
    out: Option<&mut MaybeUninit<*mut ls_graph>>,
) -> ls_status {
    // SAFETY: `rig` is NULL or a live handle; `graph_text` is NULL or a C string; `options` is NULL or
    // initialised, with valid pointers.
    guard(|| unsafe {
        write_out_shared(out, || {
            compile_with(options, |options| {
                Graph::parse(&shared(rig, "the rig")?, text(graph_text, "the text")?, options)
            })
        })
    })
}

/// As ls_graph_parse, for a file in UTF-8 or UTF-16.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_load(
    rig: *const ls_rig,
    path: *const c_char,
    options: *const ls_graph_options,
    out: Option<&mut MaybeUninit<*mut ls_graph>>,
) -> ls_status {
    // SAFETY: `rig` is NULL or a live handle; `path` is NULL or a C string; `options` is NULL or initialised,
    // with valid pointers.
    guard(|| unsafe {
        write_out_shared(out, || {
            compile_with(options, |options| {
                Graph::load(&shared(rig, "the rig")?, text(path, "the path")?, options)
            })
        })
    })
}

/// As ls_graph_load, from a file's bytes. The name is used in error messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_load_memory(
    rig: *const ls_rig,
    name: *const c_char,
    data: *const std::ffi::c_void,
    size: usize,
    options: *const ls_graph_options,
    out: Option<&mut MaybeUninit<*mut ls_graph>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string; `data` is readable for `size` elements; `rig` is NULL or a live
    // handle; `options` is NULL or initialised, with valid pointers.
    guard(|| unsafe {
        let source =
            Source::Memory { name: text(name, "the name")?, bytes: array(data.cast(), size, "the data")? };
        write_out_shared(out, || {
            compile_with(options, |options| Graph::load(&shared(rig, "the rig")?, source, options))
        })
    })
}

/// Compiles the same graph for another rig, with its tag tracks if the joints are the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_for_rig(
    graph: Option<&ls_graph>,
    rig: *const ls_rig,
    out: Option<&mut MaybeUninit<*mut ls_graph>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `rig` is NULL or a live handle.
        write_out_shared(out, || non_null(graph, "the graph")?.for_rig(&unsafe { shared(rig, "the rig") }?))
    })
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_retain(graph: *const ls_graph) -> *mut ls_graph {
    // SAFETY: `graph` is NULL or a live handle.
    unsafe { retain(graph) }
}

/// Releases a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_release(graph: *mut ls_graph) {
    // SAFETY: `graph` is NULL or a reference that the host owns and gives up.
    unsafe { release(graph) }
}

/// The rig that it was compiled for, borrowed from the graph.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_rig(graph: Option<&ls_graph>) -> *const ls_rig {
    graph.map_or(std::ptr::null(), |graph| Arc::as_ptr(graph.rig()))
}

/// The text that it was compiled from, or that its builder wrote. Borrowed from the graph.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_text(graph: Option<&ls_graph>) -> *const c_char {
    graph.map_or(std::ptr::null(), |graph| graph.text.as_c_str().as_ptr())
}

/// Writes a readable listing of the compiled graph, and its size including the final NUL. With a NULL buffer
/// it gives only the size. It allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_dump(
    graph: Option<&ls_graph>,
    out: *mut c_char,
    capacity: usize,
    out_size: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    guard(|| {
        write_out(out_size, || {
            let dump = format!("{}\0", non_null(graph, "the graph")?);
            if !out.is_null() {
                // SAFETY: `out` is writable for `capacity` elements.
                unsafe { buffer(out.cast::<u8>(), capacity, dump.len(), "bytes") }?
                    .copy_from_slice(dump.as_bytes());
            }
            Ok(dump.len())
        })
    })
}

/// The number of parameters.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_parameter_count(graph: Option<&ls_graph>) -> u32 {
    graph.map_or(0, |graph| graph.parameters.len() as u32)
}

/// The number of layers. Each slot and nested state machine counts as one too.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_layer_count(graph: Option<&ls_graph>) -> u32 {
    graph.map_or(0, |graph| graph.layers.len() as u32)
}

/// The number of states in all layers. State indices are numbered across the layers.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_state_count(graph: Option<&ls_graph>) -> u32 {
    graph.map_or(0, |graph| graph.states.len() as u32)
}

/// The number of clips that the graph can play.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_clip_count(graph: Option<&ls_graph>) -> u32 {
    graph.map_or(0, |graph| graph.clips.len() as u32)
}

/// The number of distinct event names.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_event_count(graph: Option<&ls_graph>) -> u32 {
    graph.map_or(0, |graph| graph.event_names.len() as u32)
}

/// The body of an export that reads one item of a table.
fn item<Item, T>(
    graph: Option<&Graph>,
    (table, what): (fn(&Graph) -> &[Item], &'static str),
    index: u32,
    out: Option<&mut MaybeUninit<T>>,
    read: impl FnOnce(&Item) -> T,
) -> ls_status {
    guard(|| {
        let table = table(non_null(graph, "the graph")?);
        write_out(out, || indexed(table.get(index as usize), index, table.len(), what).map(read))
    })
}

pub(super) fn c_text(label: &Label) -> *const c_char {
    label.as_c_str().as_ptr()
}

/// A parameter's name. Like all names here, it is borrowed from the graph.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_parameter_name(
    graph: Option<&ls_graph>,
    parameter: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    item(graph, (|graph| &graph.parameters, "parameter"), parameter, out, |parameter| c_text(&parameter.name))
}

/// A parameter's ls_parameter_kind.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_parameter_kind(
    graph: Option<&ls_graph>,
    parameter: u32,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    item(graph, (|graph| &graph.parameters, "parameter"), parameter, out, |parameter| {
        enum_to_c(parameter.kind, &PARAMETER_KINDS)
    })
}

/// A layer's name.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_layer_name(
    graph: Option<&ls_graph>,
    layer: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    item(graph, (|graph| &graph.layers, "layer"), layer, out, |layer| c_text(&layer.name))
}

/// A state's path, such as "air/jump".
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_state_name(
    graph: Option<&ls_graph>,
    state: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    item(graph, (|graph| &graph.states, "state"), state, out, |state| c_text(&state.path))
}

/// The layer that a state is in.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_state_layer(
    graph: Option<&ls_graph>,
    state: u32,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    item(graph, (|graph| &graph.states, "state"), state, out, |state| state.layer as u32)
}

/// The name of the events with this id.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_event_name(
    graph: Option<&ls_graph>,
    event: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    item(graph, (|graph| &graph.event_names, "event"), event, out, c_text)
}

/// A clip after the graph's preprocessing, borrowed from the graph.
#[unsafe(no_mangle)]
pub extern "C" fn ls_graph_clip(
    graph: Option<&ls_graph>,
    clip: u32,
    out: Option<&mut MaybeUninit<*const ls_clip>>,
) -> ls_status {
    item(graph, (|graph| &graph.clips, "clip"), clip, out, |played| Arc::as_ptr(&played.clip))
}

/// The body of an export that looks a name up.
///
/// # Safety
/// As for [`text`].
unsafe fn find(
    graph: Option<&Graph>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
    find: impl FnOnce(&Graph, &str) -> Result<usize>,
) -> ls_status {
    guard(|| {
        // SAFETY: the caller guarantees that `name` is NULL or a C string.
        write_out(out, || Ok(find(non_null(graph, "the graph")?, unsafe { text(name, "the name") }?)? as u32))
    })
}

/// Finds a parameter's index, which the animator's setters take. Look it up once, not in each frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_find_parameter(
    graph: Option<&ls_graph>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string.
    unsafe { find(graph, name, out, Graph::find_parameter) }
}

/// Finds the index of a layer, a slot or a nested state machine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_find_layer(
    graph: Option<&ls_graph>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string.
    unsafe { find(graph, name, out, Graph::find_layer) }
}

/// Finds a layer's state by its path. A group's path finds the first state in the group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_find_state(
    graph: Option<&ls_graph>,
    layer: u32,
    path: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    // SAFETY: `path` is NULL or a C string.
    unsafe { find(graph, path, out, |graph, path| graph.find_state(layer as usize, path)) }
}

/// Finds the id of the events with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_graph_find_event(
    graph: Option<&ls_graph>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string.
    unsafe { find(graph, name, out, Graph::find_event) }
}
