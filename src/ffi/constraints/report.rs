//! Reading goals as the last solve left them.

use super::{goal_id, ls_constraints, read_stack};
use crate::Result;
use crate::constraints::{Freedom, GoalReport, GoalSource, Subject};
use crate::ffi::arguments::{enum_to_c, indexed};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;

/// Which degrees of freedom of an effector a chain's goals control.
#[repr(u32)]
pub enum ls_freedom {
    /// Its position: position and distance goals.
    LS_FREEDOM_POSITION = 0,
    LS_FREEDOM_ORIENTATION = 1,
    LS_FREEDOM_AIM = 2,
}

pub(super) fn freedom_number(freedom: Freedom) -> u32 {
    enum_to_c(freedom, &[Freedom::Position, Freedom::Orientation, Freedom::Aim])
}

/// Where a goal came from.
#[repr(u32)]
pub enum ls_goal_source {
    LS_SOURCE_HOST = 0,
    LS_SOURCE_TAG = 1,
    /// Foot placement, for a leg.
    LS_SOURCE_FOOT = 2,
    /// Foot placement, for the pelvis.
    LS_SOURCE_PELVIS = 3,
}

pub(super) fn subject_number(subject: Subject) -> u32 {
    (match subject {
        Subject::Chain => ls_subject::LS_SUBJECT_CHAIN,
        Subject::Root(_) => ls_subject::LS_SUBJECT_ROOT,
        Subject::Socket(_) => ls_subject::LS_SUBJECT_SOCKET,
    }) as u32
}

/// A goal's state after the last solve.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_goal_report {
    pub struct_size: u32,
    /// For a tag, its index in its track; for a foot, its leg.
    pub index: u32,
    /// For a tag, its track's ls_tag_track_id; otherwise zero.
    pub tag_track: u64,
    /// For a goal that the host added, its id; otherwise zero.
    pub goal: ls_goal_id,
    /// An ls_goal_source.
    pub source: u32,
    /// An ls_subject.
    pub subject: u32,
    /// The joint that carries the effector, if one does.
    pub end: u32,
    /// The highest joint that it moves.
    pub root: u32,
    /// An ls_freedom.
    pub freedom: u32,
    pub priority: i32,
    pub phase: f32,
    /// After fades, tags and suppression.
    pub weight: f32,
    /// The blend weight that arbitration gave it.
    pub share: f32,
    /// Its target's frame was resolved. If not, it is fading out or has faded out.
    pub is_resolved: ls_bool,
    /// The goal has been released, and is fading out.
    pub is_released: ls_bool,
    /// It was resolved or fading, so the fields below are filled.
    pub is_measured: ls_bool,
    /// Its chain's ls_outcome.
    pub outcome: u32,
    pub iterations: u32,
    /// From the effector to the nearest place that satisfies the goal, whatever the weight, in world units.
    /// For an aim, by how much its ray misses.
    pub position_residual: f32,
    /// The remaining angular error.
    pub orientation_residual: f32,
    /// The effector's position in the world.
    pub effector: ls_vec3,
    /// The nearest position in the world that satisfies the goal.
    pub target: ls_vec3,
}

growable!(ls_goal_report {});

/// The `ls_goal_source`, the id, the track and the index.
pub(super) fn source_numbers(source: GoalSource) -> (u32, ls_goal_id, u64, u32) {
    use ls_goal_source::*;
    match source {
        GoalSource::Host(goal) => (LS_SOURCE_HOST as u32, goal.0.to_bits(), 0, 0),
        GoalSource::Tag { track, index } => (LS_SOURCE_TAG as u32, 0, track, index as u32),
        GoalSource::Foot(leg) => (LS_SOURCE_FOOT as u32, 0, 0, leg as u32),
        GoalSource::Pelvis => (LS_SOURCE_PELVIS as u32, 0, 0, 0),
    }
}

impl From<GoalReport> for ls_goal_report {
    fn from(report: GoalReport) -> Self {
        let ((source, goal, tag_track, index), solution) =
            (source_numbers(report.source), report.solution.unwrap_or_default());
        let joint = |joint| joint_or_none((report.chain.subject() != Subject::Root(None)).then_some(joint));
        Self {
            index,
            tag_track,
            goal,
            source,
            subject: subject_number(report.chain.subject()),
            end: joint(report.chain.end()),
            root: joint(report.chain.root()),
            freedom: freedom_number(report.chain.freedom()),
            priority: report.priority,
            phase: report.phase,
            weight: report.weight,
            share: report.share,
            is_resolved: report.is_resolved.into(),
            is_released: report.is_released.into(),
            is_measured: report.solution.is_some().into(),
            outcome: enum_to_c(solution.outcome, &OUTCOMES),
            iterations: solution.iterations,
            position_residual: solution.position_residual,
            orientation_residual: solution.orientation_residual,
            effector: report.effector.into(),
            target: report.target.into(),
            ..Self::defaults()
        }
    }
}

/// # Safety
/// `out` is NULL or writable for its `struct_size`.
pub(super) unsafe fn write_report(out: *mut ls_goal_report, report: ls_goal_report) -> Result<()> {
    // SAFETY: the caller guarantees that `out` is NULL or writable for its `struct_size`.
    unsafe { Report::new(out) }.map(|out| out.write(report))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_goal_report_init(report: *mut ls_goal_report, size: usize) {
    // SAFETY: `report` is NULL or writable for `size` bytes.
    unsafe { sized::init(report, size) }
}

/// Reads a goal's weight, outcome and remaining error after the last solve. A goal that has been released and
/// has faded out gives LS_ERROR_STALE_HANDLE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_goal_report(
    constraints: Option<&ls_constraints>,
    goal: ls_goal_id,
    out: *mut ls_goal_report,
) -> ls_status {
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    read_stack(constraints, |stack| unsafe { write_report(out, stack.goal_report(goal_id(goal))?.into()) })
}

/// Reads one of the goals that the last solve resolved or faded, in the order of arbitration: chain by
/// chain as they were solved, and on a chain by falling priority. ls_constraints_get_info counts them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_resolved_goal(
    constraints: Option<&ls_constraints>,
    index: u32,
    out: *mut ls_goal_report,
) -> ls_status {
    read_stack(constraints, |stack| {
        let goals = stack.resolved_goals();
        let report = indexed(goals.clone().nth(index as usize), index, goals.count(), "resolved goal")?;
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { write_report(out, report.into()) }
    })
}
