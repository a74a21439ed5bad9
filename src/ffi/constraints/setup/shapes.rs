//! Proxy shapes: describing them, their surfaces, and the audit.

use crate::constraints::{AuditOptions, Face, FindingKind, Shape, Solid, SurfacePoint};
use crate::ffi::arguments::{enum_from_c, enum_to_c, indexed, non_null, optional_text, shared, text, texts};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use crate::{Error, Result};
use glam::{Quat, Vec2, Vec3};
use std::ffi::{CString, c_char, c_void};

/// The kinds of proxy shape. Each is centred on its origin, with its axis along Y.
#[repr(u32)]
pub enum ls_shape_kind {
    LS_SHAPE_BOX = 0,
    LS_SHAPE_TAPERED_BOX = 1,
    LS_SHAPE_SPHERE = 2,
    LS_SHAPE_CAPSULE = 3,
    LS_SHAPE_TAPERED_CAPSULE = 4,
    LS_SHAPE_CYLINDER = 5,
    /// Its tip is at the top.
    LS_SHAPE_CONE = 6,
}

/// A part of a shape's surface. Boxes have all but the side; a sphere has only that, and a cone no top. On
/// round faces, u runs once round from +Z towards +X, and v upwards along the outline. On a box's faces, u
/// runs right and v up, seen from outside.
#[repr(u32)]
pub enum ls_face {
    /// The round face.
    LS_FACE_SIDE = 0,
    /// +Y.
    LS_FACE_TOP = 1,
    LS_FACE_BOTTOM = 2,
    /// +Z.
    LS_FACE_FRONT = 3,
    LS_FACE_BACK = 4,
    /// +X.
    LS_FACE_LEFT = 5,
    LS_FACE_RIGHT = 6,
}

const FACES: [Face; 7] =
    [Face::Side, Face::Top, Face::Bottom, Face::Front, Face::Back, Face::Left, Face::Right];

pub(in crate::ffi) fn surface_point(shape: &str, face: u32, uv: [f32; 2]) -> Result<SurfacePoint> {
    Ok(SurfacePoint { shape: shape.into(), face: enum_from_c(face, &FACES, "the face")?, uv: uv.into() })
}

/// A proxy shape: a primitive that approximates part of a body or a prop. Sizes that belong to other kinds
/// are ignored.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_shape_desc {
    pub struct_size: u32,
    /// An ls_shape_kind. Default: a box.
    pub kind: u32,
    /// The joint that carries it, whose space and units it is in. Default: none, the host's transform.
    pub joint: u32,
    pub position: ls_vec3,
    pub rotation: ls_quat,
    /// Boxes: the whole size; for a tapered one, at the bottom.
    pub size: ls_vec3,
    /// A tapered box: the top's size along X and Z.
    pub top_size: [f32; 2],
    /// Round kinds; for a tapered capsule and a cone, at the bottom.
    pub radius: f32,
    /// A tapered capsule.
    pub top_radius: f32,
    /// Round kinds but the sphere. A capsule's is between the centres of its caps.
    pub length: f32,
    pub name: *const c_char,
    /// Aliases. A lookup prefers a shape with that name, and then the first shape with that tag.
    pub tags: *const *const c_char,
    pub tag_count: usize,
}

growable!(ls_shape_desc { joint: LS_NO_JOINT, rotation: Quat::IDENTITY.into() });

impl ls_shape_desc {
    fn solids(&self) -> [Solid; 7] {
        let (size, top_size, Self { radius, top_radius, length, .. }) =
            (self.size.into(), self.top_size.into(), *self);
        [
            Solid::Box { size },
            Solid::TaperedBox { size, top_size },
            Solid::Sphere { radius },
            Solid::Capsule { radius, length },
            Solid::TaperedCapsule { radius, top_radius, length },
            Solid::Cylinder { radius, length },
            Solid::Cone { radius, length },
        ]
    }

    /// # Safety
    /// Its strings are NULL or NUL-terminated.
    pub(super) unsafe fn shape(&self) -> Result<Shape> {
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let (name, tags) = unsafe {
            (text(self.name, "a shape's name")?, texts(self.tags, self.tag_count, "a shape's tags")?)
        };
        Ok(Shape {
            name: name.into(),
            tags: tags.into_iter().map(String::from).collect(),
            joint: optional_joint(self.joint),
            position: self.position.into(),
            rotation: self.rotation.into(),
            solid: enum_from_c(self.kind, &self.solids(), "a shape's kind")?,
        })
    }

    pub(in crate::ffi) fn of(shape: &Shape, name: *const c_char) -> Self {
        let (mut size, mut top_size, [mut radius, mut top_radius, mut length]) =
            (Vec3::ZERO, Vec2::ZERO, [0.0; 3]);
        match shape.solid {
            Solid::Box { size: whole } => size = whole,
            Solid::TaperedBox { size: bottom, top_size: top } => (size, top_size) = (bottom, top),
            Solid::Sphere { radius: r } => radius = r,
            Solid::TaperedCapsule { radius: r, top_radius: top, length: l } => {
                (radius, top_radius, length) = (r, top, l)
            }
            Solid::Capsule { radius: r, length: l }
            | Solid::Cylinder { radius: r, length: l }
            | Solid::Cone { radius: r, length: l } => (radius, length) = (r, l),
        }
        let (joint, position, rotation) =
            (joint_or_none(shape.joint), shape.position.into(), shape.rotation.into());
        let desc = Self {
            joint,
            position,
            rotation,
            size: size.into(),
            top_size: top_size.into(),
            radius,
            top_radius,
            length,
            name,
            ..Self::defaults()
        };
        Self { kind: enum_to_c(shape.solid, &desc.solids()), ..desc }
    }
}

/// The closest point on a surface to a query point.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_projection_result {
    pub struct_size: u32,
    /// An ls_face.
    pub face: u32,
    pub uv: [f32; 2],
    /// In the world.
    pub position: ls_vec3,
    /// Out of the shape, in the world.
    pub normal: ls_vec3,
    /// In world units; negative from inside.
    pub distance: f32,
    /// The shape's index in the fine set.
    pub shape: u32,
    /// Borrowed from the setup.
    pub shape_name: *const c_char,
}

growable!(ls_projection_result {});

/// What an audit has found.
#[repr(u32)]
pub enum ls_finding_kind {
    /// Two shapes overlap at rest.
    LS_FINDING_OVERLAP = 0,
    /// No clip moves a shape.
    LS_FINDING_MOTIONLESS = 1,
    /// The other body has a shape, tag, socket or limb that this one lacks.
    LS_FINDING_MISSING_HERE = 2,
    /// This body has one that the other lacks.
    LS_FINDING_MISSING_THERE = 3,
    /// A name finds a round shape on one body and a box on the other.
    LS_FINDING_FACES_DIFFER = 4,
}

/// Receives an ls_finding_kind, the name that it concerns, and a message. The strings are valid during the
/// call.
pub type ls_finding_callback = Option<
    unsafe extern "C" fn(user: *mut c_void, kind: u32, subject: *const c_char, message: *const c_char),
>;

/// What an audit looks at.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_audit_options {
    pub struct_size: u32,
    /// Overlaps and motions under this many metres do not count. Default: 0.001.
    pub tolerance: f32,
    /// Reports overlaps across a single joint too, which nearly every body has.
    pub includes_neighbours: ls_bool,
    /// The rig whose clips should move every shape on a joint, or NULL.
    pub rig: *const ls_rig,
    /// A body on which the same interactions should work, or NULL.
    pub other: *const ls_setup,
}

growable!(ls_audit_options { tolerance: AuditOptions::default().tolerance });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_shape_desc_init(desc: *mut ls_shape_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_projection_result_init(result: *mut ls_projection_result, size: usize) {
    // SAFETY: `result` is NULL or writable for `size` bytes.
    unsafe { sized::init(result, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_audit_options_init(options: *mut ls_audit_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

/// The number of proxy shapes at a LOD. Below the setup's coarse_lod they are the authored (fine) shapes, and
/// otherwise a simplified (coarse) set.
#[unsafe(no_mangle)]
pub extern "C" fn ls_setup_shape_count(setup: Option<&ls_setup>, lod: u32) -> u32 {
    setup.map_or(0, |setup| setup.shapes(lod).len() as u32)
}

/// Reads one of the shapes that a LOD selects. Its name is borrowed from the setup, and its tags are left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_shape(
    setup: Option<&ls_setup>,
    lod: u32,
    shape: u32,
    out: *mut ls_shape_desc,
) -> ls_status {
    guard(|| {
        let (setup, shapes) = non_null(setup.map(|setup| (setup, setup.shapes(lod))), "the setup")?;
        let shape = indexed(shapes.get(shape as usize), shape, shapes.len(), "shape")?;
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }
            .map(|out| out.write(ls_shape_desc::of(shape, setup.c_name(shape).as_ptr())))
    })
}

/// The world transform of one of the shapes that a LOD selects. Here and in the two calls below, a NULL pose
/// is the rest pose, and a NULL world the identity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_shape_transform(
    setup: Option<&ls_setup>,
    pose: Option<&ls_pose>,
    world: *const ls_mat4,
    lod: u32,
    shape: u32,
    out: *mut ls_mat4,
) -> ls_status {
    // SAFETY: `world` and `out` are NULL or valid.
    guard(|| unsafe {
        write_out_in_world(world, out, |world| {
            non_null(setup, "the setup")?.posed(pose, world)?.shape_transform(lod, shape as usize)
        })
    })
}

fn no_such_shape(name: &str) -> Error {
    Error::NameNotFound { what: "shape or tag", name: name.into() }
}

/// A surface frame in the world, on the fine shape with this name or tag: X runs along u, Y along v, and Z
/// out of the shape. face is an ls_face.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_surface_frame(
    setup: Option<&ls_setup>,
    pose: Option<&ls_pose>,
    world: *const ls_mat4,
    shape: *const c_char,
    face: u32,
    u: f32,
    v: f32,
    out: *mut ls_mat4,
) -> ls_status {
    // SAFETY: `shape` is NULL or a C string; `world` and `out` are NULL or valid.
    guard(|| unsafe {
        let (setup, shape) = (non_null(setup, "the setup")?, text(shape, "the shape")?);
        setup.find_shape(shape).ok_or_else(|| no_such_shape(shape))?;
        write_out_in_world(world, out, |world| {
            setup.posed(pose, world)?.surface_frame(surface_point(shape, face, [u, v])?, 0)
        })
    })
}

/// Finds the closest surface point to a world position, or the deepest if that is inside a shape. It searches
/// the fine shapes with this name or tag, or all of them for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_project(
    setup: Option<&ls_setup>,
    pose: Option<&ls_pose>,
    world: Option<&ls_mat4>,
    shape: *const c_char,
    point: Option<&ls_vec3>,
    out: *mut ls_projection_result,
) -> ls_status {
    guard(|| {
        // SAFETY: `shape` is NULL or a C string; `out` is NULL or writable for its `struct_size`.
        let (name, out) = unsafe { (optional_text(shape, "the shape")?, Report::new(out)?) };
        let (setup, point) = (non_null(setup, "the setup")?, Vec3::from(*non_null(point, "the point")?));
        crate::error::require_finite(point.is_finite(), "the point")?;
        let is_wanted = |shape: &Shape| {
            name.is_none_or(|name| shape.name == name || shape.tags.iter().any(|tag| tag == name))
        };
        let found = setup.posed(pose, optional_world(world)?)?.project(point, is_wanted);
        let found = found.ok_or_else(|| no_such_shape(name.unwrap_or_default()))?;
        out.write(ls_projection_result {
            face: enum_to_c(found.point.face, &FACES),
            uv: found.point.uv.into(),
            position: found.position.into(),
            normal: found.normal.into(),
            distance: found.distance,
            shape: found.shape as u32,
            shape_name: setup.c_name(&setup.parts().shapes[found.shape]).as_ptr(),
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// Validates a setup: reports overlapping shapes, shapes that no clip moves, and names that only one of two
/// bodies has. It allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_setup_audit(
    setup: Option<&ls_setup>,
    options: *const ls_audit_options,
    callback: ls_finding_callback,
    user: *mut c_void,
) -> ls_status {
    use FindingKind::*;
    // SAFETY: `options` is NULL or initialised, with live handles; `callback` accepts `user`.
    guard(|| unsafe {
        let (callback, ls_audit_options { tolerance, includes_neighbours, rig, other, .. }) =
            (non_null(callback, "the callback")?, sized::read_options(options)?);
        let rig = shared(rig, "the rig").ok();
        let options = AuditOptions {
            rig: rig.as_ref(),
            other: other.as_ref(),
            tolerance,
            includes_neighbours: includes_neighbours != 0,
        };
        for finding in non_null(setup, "the setup")?.audit(&options)? {
            let kind =
                enum_to_c(finding.kind, &[Overlap, Motionless, MissingHere, MissingThere, FacesDiffer]);
            let [subject, message] =
                [finding.subject, finding.message].map(|text| CString::new(text).unwrap_or_default());
            callback(user, kind, subject.as_ptr(), message.as_ptr());
        }
        Ok(())
    })
}
