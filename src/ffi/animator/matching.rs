//! Steers an animator's match states, and reads what they have done.

use super::reading::report;
use super::{ls_animator, read_animator, with_animator};
use crate::animator::{Animator, MAX_PATH_POINTS, Movement, PathPoint};
use crate::error::require;
use crate::ffi::arguments::array;
use crate::ffi::constraints::draw_into;
use crate::ffi::database::{write_features, write_matches};
use crate::ffi::sized::{self, Growable, growable};
use crate::ffi::*;
use crate::matching::TagFilter;
use arrayvec::ArrayVec;
use glam::Vec3;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// A timed point on a path for motion matching to follow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_path_point {
    /// Seconds from now.
    pub time: f32,
    pub position: ls_vec3,
    /// The direction to face. Zero faces along the path.
    pub facing: ls_vec3,
}

/// The desired movement of a character that uses motion matching. Positions and directions are in the space
/// and units of the animator's location.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_movement {
    pub struct_size: u32,
    /// The desired velocity, such as from the player's stick, in units a second.
    pub velocity: ls_vec3,
    /// The direction to face. Zero faces along the velocity, and keeps the last direction while that is zero.
    pub facing: ls_vec3,
    /// If set, the character follows the host's character controller in the next tick. Otherwise root motion
    /// moves it.
    pub has_controller: ls_bool,
    /// Where the foot of that controller will be at the end of the tick. The character takes its height, and
    /// stays near it in any state or slot.
    pub controller: ls_vec3,
    /// Bits from ls_database_find_tag. A frame must have all the required tags, and none of the forbidden
    /// ones. It is an error if that leaves no match state a frame.
    pub required_tags: u32,
    pub forbidden_tags: u32,
    pub path_count: u32,
    /// Up to 16 points at rising times, in place of `velocity` and `facing`. The character stops at the last.
    pub path: *const ls_path_point,
}

growable!(ls_movement {});

/// The motion matching status after the last tick, for the match state that contributes most of the root
/// motion. Frame numbers refer to its database.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_match_info {
    pub struct_size: u32,
    pub state: u32,
    /// Borrowed from the graph.
    pub database: *const ls_database,
    pub search_count: u64,
    pub jump_count: u64,
    /// The frame that is playing, or LS_NO_INDEX while the state is inactive.
    pub frame: u32,
    /// The frame that was playing at the last search, and the frame that the search chose. Both are
    /// LS_NO_INDEX before the first search.
    pub searched_frame: u32,
    pub chosen_frame: u32,
    /// The desired location of the character at this moment.
    pub target: ls_root_transform,
}

growable!(ls_match_info {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_movement_init(movement: *mut ls_movement, size: usize) {
    // SAFETY: `movement` is NULL or writable for `size` bytes.
    unsafe { sized::init(movement, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_match_info_init(info: *mut ls_match_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

/// Sets the desired velocity, facing or path for the graph's motion matching states. It applies until the
/// next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_set_movement(
    animator: *mut ls_animator,
    movement: *const ls_movement,
) -> ls_status {
    // SAFETY: `animator` is NULL or a live handle; `movement` is NULL or readable for its `struct_size`, and its path
    // for its count.
    unsafe { with_animator(animator, |animator| set_movement(animator, &sized::read(movement)?)) }
}

/// # Safety
/// The movement's path is NULL or readable for its count.
pub(in crate::ffi) unsafe fn set_movement(animator: &mut Animator, given: &ls_movement) -> crate::Result<()> {
    require(given.path_count as usize <= MAX_PATH_POINTS, "a path", "of at most 16 points")?;
    let mut path = ArrayVec::<_, MAX_PATH_POINTS>::new();
    // SAFETY: the caller meets this function's `# Safety` conditions.
    for point in unsafe { array(given.path, given.path_count as usize, "the path") }? {
        let position = Vec3::from(point.position).as_dvec3();
        path.push(PathPoint { time: point.time, position, facing: point.facing.into() });
    }
    animator.set_movement(&Movement {
        velocity: given.velocity.into(),
        facing: given.facing.into(),
        controller: (given.has_controller != 0).then(|| Vec3::from(given.controller).as_dvec3()),
        path: &path,
        tags: TagFilter::new(given.required_tags, given.forbidden_tags),
    })
}

/// Reads which database frame is playing, and what the last search chose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_get_match_info(
    animator: Option<&ls_animator>,
    out: *mut ls_match_info,
) -> ls_status {
    let describe = |animator: &Animator| {
        let (report, index) =
            (animator.match_report()?, |it: Option<usize>| it.map_or(LS_NO_INDEX, |it| it as u32));
        Ok(ls_match_info {
            state: report.state as u32,
            database: Arc::as_ptr(report.database),
            search_count: report.search_count,
            jump_count: report.jump_count,
            frame: index(report.frame),
            searched_frame: index(report.last_search.map(|frames| frames[0])),
            chosen_frame: index(report.last_search.map(|frames| frames[1])),
            target: report.target.into(),
            ..Growable::defaults()
        })
    };
    // SAFETY: `out` is NULL or writable for its `struct_size`.
    unsafe { report(animator, out, describe) }
}

/// Writes the feature vector of the last search's query. ls_database_explain gives its cost at any frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_match_query(
    animator: Option<&ls_animator>,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    read_animator(animator, |animator| {
        let database = animator.match_report()?.database;
        // SAFETY: `out` is NULL or writable for `capacity` floats.
        unsafe { write_features(database, out, capacity, |features| animator.match_query(features)) }
    })
}

/// Writes the lowest-cost frames for the last search's query, as ls_database_search does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_match_candidates(
    animator: Option<&ls_animator>,
    out: *mut ls_match,
    capacity: usize,
    out_count: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    read_animator(animator, |animator| {
        let database = animator.match_report()?.database;
        // SAFETY: `out` is NULL or writable for `capacity` elements.
        unsafe {
            write_matches(database, (out, capacity), out_count, |found| animator.match_candidates(found))
        }
    })
}

/// Appends debug lines and a label for the last search's query and chosen frame, drawn where the character
/// stood at that search.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_animator_draw_match_gizmos(
    animator: Option<&ls_animator>,
    gizmos: *mut ls_gizmos,
) -> ls_status {
    // SAFETY: `gizmos` is NULL or initialised and writable, as are its arrays for their capacities.
    read_animator(animator, |animator| unsafe { draw_into(gizmos, |sink| animator.draw_match_gizmos(sink)) })
}
