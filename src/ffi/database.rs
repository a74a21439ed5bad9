//! Motion matching databases, and their search alone.

use crate::Result;
use crate::ffi::arguments::{array, buffer, copy_out, non_null, optional_text, text, write_out};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::matching::{Candidate, MAX_CHANNELS, MAX_FEATURES, SearchOptions, TagFilter};
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

pub use crate::matching::Database as ls_database;

/// The most matches that one call finds.
const MAX_MATCHES: usize = 32;

/// The size and feature layout of a motion matching database.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_database_info {
    pub struct_size: u32,
    pub frame_count: u32,
    /// The number of floats in a frame's or a query's feature vector, channel after channel.
    pub feature_count: u32,
    pub channel_count: u32,
    /// The memory of its features, its search tree and its contacts, without its clips.
    pub bytes: usize,
    /// Borrowed from the database, as are the channels' names.
    pub name: *const c_char,
    /// As a project file declares them, such as "velocity foot_l". The rest are NULL.
    pub channel_names: [*const c_char; 16],
}

growable!(ls_database_info {});

/// A candidate frame of a motion matching database, with its cost for a query.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_match {
    /// Seconds from the start of its clip.
    pub time: f64,
    /// The clip's name, borrowed from the database.
    pub clip: *const c_char,
    pub frame: u32,
    /// The sum of the bias and the channels' costs.
    pub cost: f32,
    /// The bias that the project gives the frame, plus a penalty that rises in the last second of a clip that
    /// does not loop.
    pub bias: f32,
    pub tags: u32,
    pub channel_costs: [f32; 16],
}

fn describe(database: &ls_database, &Candidate { frame, cost, channel_costs, bias }: &Candidate) -> ls_match {
    let (contents, frame) = (&database.contents, frame as u32);
    let (span, tags) = (&contents.spans[contents.span_of(frame)], contents.run_of(frame).tags);
    ls_match {
        time: span.time_of(frame),
        clip: span.clip.as_c_str().as_ptr(),
        frame,
        cost,
        bias,
        tags,
        channel_costs,
    }
}

/// # Safety
/// `out` is NULL or writable for `capacity` elements.
pub(super) unsafe fn write_matches(
    database: &ls_database,
    (out, capacity): (*mut ls_match, usize),
    out_count: Option<&mut MaybeUninit<usize>>,
    find: impl FnOnce(&mut [Candidate]) -> Result<usize>,
) -> Result<()> {
    write_out(out_count, || {
        let mut found = arrayvec::ArrayVec::<_, MAX_MATCHES>::new();
        found.extend(std::iter::repeat_n(Candidate::default(), capacity.min(MAX_MATCHES)));
        let count = find(&mut found)?;
        let matches = found[..count].iter().map(|candidate| describe(database, candidate));
        // SAFETY: the caller meets this function's `# Safety` conditions.
        unsafe { copy_out(out, capacity, matches, "matches") }.map(|()| count)
    })
}

/// # Safety
/// `out` is NULL or writable for `capacity` floats.
pub(super) unsafe fn write_features(
    database: &ls_database,
    out: *mut f32,
    capacity: usize,
    read: impl FnOnce(&mut [f32]) -> Result<()>,
) -> Result<()> {
    let (mut features, count) = ([0.0; MAX_FEATURES], database.feature_count());
    read(&mut features)?;
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe { buffer(out, capacity, count, "features") }.map(|out| out.copy_from_slice(&features[..count]))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_database_info_init(info: *mut ls_database_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

/// Finds a motion matching database in the rig's package by name; NULL gives the first. It is borrowed from
/// the rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_find_database(
    rig: Option<&ls_rig>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*const ls_database>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a string.
        let name = unsafe { optional_text(name, "the database's name") }?;
        write_out(out, || non_null(rig, "the rig")?.find_database(name).map(Arc::as_ptr))
    })
}

/// Reads a database's size and feature layout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_database_get_info(
    database: Option<&ls_database>,
    out: *mut ls_database_info,
) -> ls_status {
    guard(|| {
        let database = non_null(database, "the database")?;
        let name = |at: usize| {
            database.channels().get(at).map_or(std::ptr::null(), |it| it.name.as_c_str().as_ptr())
        };
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }?.write(ls_database_info {
            frame_count: database.frame_count() as u32,
            feature_count: database.feature_count() as u32,
            channel_count: database.channels().len() as u32,
            bytes: database.bytes(),
            name: database.contents.name.as_c_str().as_ptr(),
            channel_names: std::array::from_fn::<_, MAX_CHANNELS, _>(name),
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// Finds a tag's bit mask, for required_tags and forbidden_tags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_database_find_tag(
    database: Option<&ls_database>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a string.
    guard(|| unsafe {
        write_out(out, || non_null(database, "the database")?.find_tag(text(name, "the tag")?))
    })
}

/// Writes a frame's feature vector. The features are in character space at that frame, in Y-up metres.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_database_features(
    database: Option<&ls_database>,
    frame: u32,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let database = non_null(database, "the database")?;
        // SAFETY: `out` is NULL or writable for `capacity` floats.
        unsafe {
            write_features(database, out, capacity, |features| database.features(frame as usize, features))
        }
    })
}

/// Finds the lowest-cost frames for a query, best first: up to `capacity`, and at most 32. Frames within 0.4
/// s of a better result are skipped, and in a tie the lowest frame wins. Each result takes one search. It
/// does not allocate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_database_search(
    database: Option<&ls_database>,
    query: *const f32,
    feature_count: usize,
    required_tags: u32,
    forbidden_tags: u32,
    out: *mut ls_match,
    capacity: usize,
    out_count: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    let options =
        SearchOptions { tags: TagFilter::new(required_tags, forbidden_tags), ..SearchOptions::default() };
    // SAFETY: `query` is NULL or readable for `feature_count` floats, and `out` NULL or writable for `capacity`.
    guard(|| unsafe {
        let (database, query) =
            (non_null(database, "the database")?, array(query, feature_count, "the query")?);
        write_matches(database, (out, capacity), out_count, |found| {
            database.candidates(query, &options, found)
        })
    })
}

/// Computes a query's cost at a given frame, channel by channel, to show why a search did not choose that
/// frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_database_explain(
    database: Option<&ls_database>,
    query: *const f32,
    feature_count: usize,
    frame: u32,
    out: Option<&mut MaybeUninit<ls_match>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `query` is NULL or readable for `feature_count` floats.
        let (database, query) =
            (non_null(database, "the database")?, unsafe { array(query, feature_count, "the query") }?);
        write_out(out, || Ok(describe(database, &database.explain(query, frame as usize)?)))
    })
}
