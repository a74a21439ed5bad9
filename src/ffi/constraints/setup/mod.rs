//! Making a setup, and giving it to a stack.

mod parts;
mod shapes;

pub use self::{parts::*, shapes::*};

use crate::constraints::{Setup, SetupParts};
use crate::ffi::arguments::{array, non_null, release, retain, shared, text, write_out, write_out_shared};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::{Error, Result};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// The authored constraint data of one body or prop. Names are unique within each array.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_setup_desc {
    pub struct_size: u32,
    /// The finest LOD at which the coarse set of shapes is used. Default: 2.
    pub coarse_lod: u32,
    pub limits: *const ls_limit_desc,
    pub limit_count: usize,
    pub shapes: *const ls_shape_desc,
    pub shape_count: usize,
    pub sockets: *const ls_socket_desc,
    pub socket_count: usize,
    pub limbs: *const ls_limb_desc,
    pub limb_count: usize,
    pub trajectories: *const ls_trajectory_desc,
    pub trajectory_count: usize,
    /// At most 127.
    pub legs: *const ls_leg_desc,
    pub leg_count: usize,
    /// The foot placement settings. NULL uses those of the base setup, or else the defaults.
    pub footing: *const ls_footing_desc,
    /// At most one for each clip.
    pub tag_tracks: *const *const ls_tag_track,
    pub tag_track_count: usize,
}

growable!(ls_setup_desc { coarse_lod: SetupParts::default().coarse_lod });

/// A socket's current state.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_socket_report {
    pub struct_size: u32,
    /// In the world, with the adjustment in it.
    pub transform: ls_mat4,
    /// How far goals have slid it, along its own axes and in its joint's units.
    pub adjustment: ls_vec3,
}

growable!(ls_socket_report {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_desc_init(desc: *mut ls_setup_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_socket_report_init(report: *mut ls_socket_report, size: usize) {
    // SAFETY: `report` is NULL or writable for `size` bytes.
    unsafe { sized::init(report, size) }
}

/// # Safety
/// As for [`sized::read_all`], and for `convert` of each element.
unsafe fn parts<C: Growable, T>(
    descs: *const C,
    count: usize,
    convert: unsafe fn(&C) -> Result<T>,
) -> Result<Vec<T>> {
    // SAFETY: the caller guarantees that `descs` holds `count` initialised structs.
    unsafe { sized::read_all(descs, count)?.iter().map(|desc| convert(desc)).collect() }
}

/// Builds a setup: the joint limits, proxy shapes, sockets, legs and tags of a body or prop. It fits any rig
/// with the same joints as this one; for a prop, the rig may be NULL. With a base setup, it inherits that
/// setup's parts, except those that it overrides by name, joint or clip. Release it with ls_setup_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_build(
    rig: Option<&ls_rig>,
    base: Option<&ls_setup>,
    desc: *const ls_setup_desc,
    out: Option<&mut MaybeUninit<*mut ls_setup>>,
) -> ls_status {
    // SAFETY: `desc` is NULL or initialised, and its strings and arrays are valid for their counts.
    guard(|| unsafe {
        let desc = sized::read(desc)?;
        let tracks = array(desc.tag_tracks, desc.tag_track_count, "tag_tracks")?;
        let parts = SetupParts {
            limits: parts(desc.limits, desc.limit_count, ls_limit_desc::limit)?,
            shapes: parts(desc.shapes, desc.shape_count, ls_shape_desc::shape)?,
            coarse_lod: desc.coarse_lod,
            sockets: parts(desc.sockets, desc.socket_count, ls_socket_desc::socket)?,
            limbs: parts(desc.limbs, desc.limb_count, ls_limb_desc::limb)?,
            trajectories: parts(desc.trajectories, desc.trajectory_count, ls_trajectory_desc::trajectory)?,
            legs: parts(desc.legs, desc.leg_count, ls_leg_desc::leg)?,
            footing: match base {
                Some(base) if desc.footing.is_null() => base.parts().footing,
                _ => sized::read_options(desc.footing)?.footing()?,
            },
            tag_tracks: tracks.iter().map(|&track| shared(track, "a tag track")).collect::<Result<_>>()?,
            ..SetupParts::default()
        };
        write_out_shared(out, || Setup::extend(rig, base, parts))
    })
}

/// As ls_setup_build, from the text of a setup file. An error's message gives its line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_parse(
    rig: Option<&ls_rig>,
    base: Option<&ls_setup>,
    setup_text: *const c_char,
    out: Option<&mut MaybeUninit<*mut ls_setup>>,
) -> ls_status {
    // SAFETY: `setup_text` is NULL or a C string.
    guard(|| write_out_shared(out, || Setup::parse(rig, base, unsafe { text(setup_text, "the text") }?)))
}

/// As ls_setup_load, from the bytes of a file. The name is for messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_load_memory(
    rig: Option<&ls_rig>,
    base: Option<&ls_setup>,
    name: *const c_char,
    data: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut ls_setup>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a C string; `data` is readable for `size` elements.
        let (name, bytes) = unsafe { (text(name, "the name")?, array(data.cast::<u8>(), size, "the data")?) };
        write_out_shared(out, || Setup::parse(rig, base, bytes).map_err(|cause| cause.in_file(name)))
    })
}

/// As ls_setup_parse, from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_load(
    rig: Option<&ls_rig>,
    base: Option<&ls_setup>,
    path: *const c_char,
    out: Option<&mut MaybeUninit<*mut ls_setup>>,
) -> ls_status {
    // SAFETY: `path` is NULL or a C string.
    guard(|| write_out_shared(out, || Setup::load(rig, base, unsafe { text(path, "the path") }?)))
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_retain(setup: *const ls_setup) -> *mut ls_setup {
    // SAFETY: `setup` is NULL or a live handle.
    unsafe { retain(setup) }
}

/// Releases a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_release(setup: *mut ls_setup) {
    // SAFETY: `setup` is NULL or a reference that the host owns and gives up.
    unsafe { release(setup) }
}

/// Its joint limits, borrowed; NULL if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn ls_setup_limits(setup: Option<&ls_setup>) -> *const ls_limits {
    setup.and_then(Setup::limits).map_or(std::ptr::null(), Arc::as_ptr)
}

/// # Safety
/// `name` is NULL or a C string.
unsafe fn find<'a, T, R>(
    setup: Option<&'a Setup>,
    (name, what): (*const c_char, &'static str),
    out: Option<&mut MaybeUninit<R>>,
    search: impl FnOnce(&'a Setup, &str) -> Option<T>,
    convert: impl FnOnce(T) -> R,
) -> ls_status {
    guard(|| {
        // SAFETY: the caller guarantees that `name` is NULL or a C string.
        let name = unsafe { text(name, "the name") }?;
        write_out(out, || {
            search(non_null(setup, "the setup")?, name)
                .map(convert)
                .ok_or_else(|| Error::NameNotFound { what, name: name.into() })
        })
    })
}

/// The tags of the clip with this name, borrowed from the setup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_find_tag_track(
    setup: Option<&ls_setup>,
    clip: *const c_char,
    out: Option<&mut MaybeUninit<*const ls_tag_track>>,
) -> ls_status {
    // SAFETY: `clip` is NULL or a C string.
    unsafe { find(setup, (clip, "tag track for a clip"), out, Setup::tag_track, Arc::as_ptr) }
}

/// The index of the leg with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_find_leg(
    setup: Option<&ls_setup>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string.
    unsafe {
        find(
            setup,
            (name, "leg"),
            out,
            |setup, name| setup.parts().legs.iter().position(|leg| leg.name == name),
            |leg| leg as u32,
        )
    }
}

/// Finds a socket by name, and writes its joint, transform and slide range, which a goal needs to use it as
/// its effector.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_find_socket(
    setup: Option<&ls_setup>,
    name: *const c_char,
    out: *mut ls_socket_desc,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string; `out` is NULL or writable for its `struct_size`.
    guard(|| unsafe {
        let (wanted, out) = (text(name, "the name")?, Report::new(out)?);
        let socket = non_null(setup, "the setup")?
            .socket(wanted)
            .ok_or_else(|| Error::NameNotFound { what: "socket", name: wanted.into() })?;
        out.write(ls_socket_desc {
            joint: joint_or_none(socket.joint),
            position: socket.position.into(),
            rotation: socket.rotation.into(),
            slide_min: socket.slide_min.into(),
            slide_max: socket.slide_max.into(),
            name,
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// The number of keys in a trajectory after key reduction: offsets, rotations and surface points together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_trajectory_key_count(
    setup: Option<&ls_setup>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<usize>>,
) -> ls_status {
    // SAFETY: `name` is NULL or a C string.
    unsafe {
        find(
            setup,
            (name, "trajectory"),
            out,
            |setup, name| setup.trajectory(name),
            |found| found.key_counts().iter().sum(),
        )
    }
}

/// Applies a setup's shapes, sockets, limbs, trajectories and legs to the character, and replaces its joint
/// limits; NULL removes them. Foot placement uses two goals a leg plus two, and keeps its state if the number
/// of legs is unchanged. The setup's full-body IK, springs, driven joints and ragdoll are applied too, and
/// each keeps its state if its joints, and a spring's rate, are unchanged. It allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_setup(
    constraints: *mut ls_constraints,
    setup: *const ls_setup,
) -> ls_status {
    // SAFETY: `constraints` and `setup` are NULL or live handles.
    unsafe { with_stack(constraints, |stack| stack.set_setup(shared(setup, "the setup").ok())) }
}

/// Gives an entity that is or will be bound, such as a prop, the shapes and sockets of a setup in its rest
/// pose. NULL removes them. At most frame_capacity entities can have a setup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_entity_setup(
    constraints: *mut ls_constraints,
    entity: u64,
    setup: *const ls_setup,
) -> ls_status {
    // SAFETY: `constraints` and `setup` are NULL or live handles.
    unsafe {
        with_stack(constraints, |stack| stack.set_entity_setup(entity, shared(setup, "the setup").ok()))
    }
}

/// Reads a socket of the stack's setup on the current pose, so it is also up to date on a held frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_socket_report(
    constraints: Option<&ls_constraints>,
    pose: Option<&ls_pose>,
    socket: *const c_char,
    out: *mut ls_socket_report,
) -> ls_status {
    // SAFETY: `socket` is NULL or a C string; `out` is NULL or writable for its `struct_size`.
    read_stack(constraints, |stack| unsafe {
        let (name, out) = (text(socket, "the socket")?, Report::new(out)?);
        stack
            .setup()
            .and_then(|setup| setup.socket(name))
            .ok_or_else(|| Error::NameNotFound { what: "socket", name: name.into() })?;
        let report = stack.socket_report(non_null(pose, "the pose")?, name)?;
        out.write(ls_socket_report {
            transform: report.transform.into(),
            adjustment: report.adjustment.into(),
            ..Growable::defaults()
        });
        Ok(())
    })
}
