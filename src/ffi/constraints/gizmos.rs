//! Debug drawing: the last solve as arrays of lines and labels.

use crate::constraints::{GizmoKind, GizmoLabel, GizmoLine, GizmoSink};
use crate::error::require;
use crate::ffi::arguments::{buffer, enum_to_c, non_null};
use crate::ffi::sized::{self, Report, growable};
use crate::ffi::*;
use arrayvec::ArrayString;
use std::ffi::c_char;
use std::fmt::{self, Write};
use std::mem::MaybeUninit;

/// What a line or label shows. Combine them with |.
#[repr(u32)]
pub enum ls_gizmo_kind {
    /// The bones that a goal moves.
    LS_GIZMO_CHAIN = 1,
    LS_GIZMO_TARGET = 2,
    LS_GIZMO_LIMIT = 4,
    /// The shapes that the LOD selects.
    LS_GIZMO_SHAPE = 8,
    /// From an effector to the target that it misses.
    LS_GIZMO_MISS = 16,
    LS_GIZMO_SOCKET = 32,
    /// Spring bones, their links and their planes.
    LS_GIZMO_SPRING = 64,
    /// From a joint to one that it drives.
    LS_GIZMO_DRIVER = 128,
    /// A ragdoll's bodies and joints.
    LS_GIZMO_BODY = 256,
    /// The query of a motion matching search.
    LS_GIZMO_QUERY = 512,
    /// The frame that the search chose.
    LS_GIZMO_MATCH = 1024,
}

fn bit(kind: GizmoKind) -> u32 {
    use GizmoKind::*;
    1 << enum_to_c(kind, &[Chain, Target, Limit, Shape, Miss, Socket, Spring, Driver, Body, Query, Match])
}

/// A debug line, in the world.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_gizmo_line {
    pub start: ls_vec3,
    pub end: ls_vec3,
    /// Red, green, blue and alpha. A goal's alpha follows its weight.
    pub colour: [u8; 4],
    /// An ls_gizmo_kind.
    pub kind: u32,
}

/// A debug text label, in the world.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_gizmo_label {
    pub position: ls_vec3,
    pub colour: [u8; 4],
    pub kind: u32,
    /// NUL-terminated. Longer text is truncated.
    pub text: [c_char; 60],
}

/// The host's arrays for debug drawing, and how much of them is filled.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_gizmos {
    pub struct_size: u32,
    /// The bits of ls_gizmo_kind to draw. Default: all.
    pub kinds: u32,
    pub lines: *mut ls_gizmo_line,
    pub line_capacity: usize,
    pub labels: *mut ls_gizmo_label,
    pub label_capacity: usize,
    /// The elements in use. A call adds to them, so that one array can take many characters.
    pub line_count: usize,
    pub label_count: usize,
    /// Each call adds the number that did not fit.
    pub dropped_line_count: usize,
    pub dropped_label_count: usize,
}

growable!(ls_gizmos { kinds: u32::MAX });

struct Arrays<'a> {
    gizmos: ls_gizmos,
    lines: &'a mut [MaybeUninit<ls_gizmo_line>],
    labels: &'a mut [MaybeUninit<ls_gizmo_label>],
}

fn push<T>(array: &mut [MaybeUninit<T>], item: T, count: &mut usize, dropped: &mut usize) {
    let tally = if array.get_mut(*count).map(|place| place.write(item)).is_some() { count } else { dropped };
    *tally = tally.saturating_add(1);
}

/// Keeps as many whole characters as fit.
struct TruncatedLabel(ArrayString<59>);

impl Write for TruncatedLabel {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|character| self.0.try_push(character).map_err(|_| fmt::Error))
    }
}

impl GizmoSink for Arrays<'_> {
    fn wants(&self, kind: GizmoKind) -> bool {
        self.gizmos.kinds & bit(kind) != 0
    }

    fn line(&mut self, GizmoLine { kind, ends: [start, end], colour }: GizmoLine) {
        let line = ls_gizmo_line { start: start.into(), end: end.into(), colour, kind: bit(kind) };
        push(self.lines, line, &mut self.gizmos.line_count, &mut self.gizmos.dropped_line_count);
    }

    fn label(&mut self, GizmoLabel { kind, position, colour, text }: GizmoLabel) {
        let mut cut = TruncatedLabel(ArrayString::new());
        // The only failure is truncation, and a truncated text is still useful.
        let _ = cut.write_fmt(text);
        let text = std::array::from_fn(|at| cut.0.as_bytes().get(at).map_or(0, |&byte| byte as c_char));
        let label = ls_gizmo_label { position: position.into(), colour, kind: bit(kind), text };
        push(self.labels, label, &mut self.gizmos.label_count, &mut self.gizmos.dropped_label_count);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_gizmos_init(gizmos: *mut ls_gizmos, size: usize) {
    // SAFETY: `gizmos` is NULL or writable for `size` bytes.
    unsafe { sized::init(gizmos, size) }
}

/// Appends debug lines and labels for the last solve's goals, and for the stack's limits, shapes and sockets
/// on the solved pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_draw_gizmos(
    constraints: Option<&ls_constraints>,
    pose: Option<&ls_pose>,
    gizmos: *mut ls_gizmos,
) -> ls_status {
    // SAFETY: `gizmos` is NULL or initialised and writable, as are its arrays for their capacities.
    read_stack(constraints, |stack| unsafe {
        draw_into(gizmos, |sink| stack.draw_gizmos(non_null(pose, "the pose")?, sink))
    })
}

/// # Safety
/// `gizmos` is NULL or initialised and writable, as are its arrays for their capacities.
pub(in crate::ffi) unsafe fn draw_into(
    gizmos: *mut ls_gizmos,
    draw: impl FnOnce(&mut dyn GizmoSink) -> crate::Result<()>,
) -> crate::Result<()> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe {
        let (out, gizmos) = (Report::new(gizmos)?, sized::read(gizmos)?);
        let is_within =
            gizmos.line_count <= gizmos.line_capacity && gizmos.label_count <= gizmos.label_capacity;
        require(is_within, "the counts of lines and labels", "within their capacities")?;
        let lines = buffer(gizmos.lines.cast(), gizmos.line_capacity, gizmos.line_capacity, "lines")?;
        let labels = buffer(gizmos.labels.cast(), gizmos.label_capacity, gizmos.label_capacity, "labels")?;
        let mut arrays = Arrays { gizmos, lines, labels };
        draw(&mut arrays).map(|()| out.write(arrays.gizmos))
    }
}
