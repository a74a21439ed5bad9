//! Foot placement.

use crate::Result;
use crate::constraints::{Contact, ContactTrack, Footing, GroundHit, Leg};
use crate::ffi::arguments::{
    enum_to_c, indexed, non_null, optional_text, release, retain, shared, text, write_out_shared,
};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use glam::{Affine3A, Vec3};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// A leg for foot placement. Its foot must stand flat in the rest pose. Lengths are in metres after
/// placement.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_leg_desc {
    pub struct_size: u32,
    /// The leg's IK chain, which ends at the ankle.
    pub chain: ls_chain,
    /// How far behind the ankle the heel touches the ground.
    pub heel: f32,
    /// How far ahead of the ankle the ball of the foot touches it. Default: -1, under the ankle's first
    /// child.
    pub ball: f32,
    pub name: *const c_char,
}

growable!(ls_leg_desc { chain: ls_chain::unset(), ball: -1.0 });

impl ls_leg_desc {
    /// # Safety
    /// Its name is NULL or a C string.
    pub(super) unsafe fn leg(&self) -> Result<Leg> {
        // SAFETY: the caller guarantees that `self.name` is NULL or a C string.
        let name = unsafe { text(self.name, "a leg's name") }?.into();
        Ok(Leg {
            name,
            chain: self.chain.chain()?,
            heel: self.heel,
            ball: (self.ball != -1.0).then_some(self.ball),
        })
    }
}

/// Foot IK and foot locking settings. Lengths are in metres after placement.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_footing_desc {
    pub struct_size: u32,
    /// The joint that is lowered so that the legs reach. Default: the lowest common ancestor of the legs.
    pub pelvis: u32,
    /// The furthest that the pelvis is lowered. Default: 0.4.
    pub max_drop: f32,
    /// The steepest slope that a long body on three legs or more aligns to. Default: 35 degrees.
    pub max_lean: f32,
    /// The steepest slope that a foot aligns to. Default: 40 degrees.
    pub max_tilt: f32,
    /// The height of the floor that the clips and the rest pose stand on.
    pub floor: f32,
    /// An animated foot plants when it is lower than this, and slower than plant_speed. Default: 0.03.
    pub plant_height: f32,
    /// A foot is released when it is higher than this, or faster than twice plant_speed. Default: 0.05.
    pub release_height: f32,
    /// Relative to the foot's platform, in metres a second. Default: 0.5. At a run, the heights and this speed
    /// grow, and plant_time and release_time shrink.
    pub plant_speed: f32,
    /// A planted foot is released when the animated foot is this far from it. Default: 0.2.
    pub max_drift: f32,
    /// A planted foot is released when the animated foot has turned this far from it. Default: 45 degrees.
    pub max_twist: f32,
    /// Seconds from touching down to being locked. Default: 0.08.
    pub plant_time: f32,
    /// Seconds from release to following the animation. Default: 0.2.
    pub release_time: f32,
    /// Seconds in which an airborne foot, and the pelvis, adapt to a change in ground height. Default: 0.15.
    pub follow_time: f32,
    /// A ground hit older than this is dropped. Default: 0.25.
    pub max_age: f32,
    /// The priority of the foot goals.
    pub priority: i32,
    /// The coarsest LOD at which the foot goals act. Default: all.
    pub max_lod: u32,
    /// The label of the foot goals. NULL is "feet".
    pub label: *const c_char,
}

/// Both ways, for the fields that are the same in C and in Rust.
macro_rules! footing_fields {
    ($($field:ident),*) => {
        growable!(ls_footing_desc { pelvis: LS_NO_JOINT, $($field: Footing::default().$field),* });

        impl ls_footing_desc {
            /// # Safety
            /// Its label is NULL or a C string.
            pub(super) unsafe fn footing(&self) -> Result<Footing> {
                // SAFETY: the caller guarantees that `self.label` is NULL or a C string.
                let label = unsafe { optional_text(self.label, "the label") }?.map_or(Footing::default().label, Into::into);
                Ok(Footing { pelvis: optional_joint(self.pelvis), label, $($field: self.$field),* })
            }
        }
    };
}

footing_fields! {
    max_drop, max_lean, max_tilt, floor, plant_height, release_height, plant_speed, max_drift, max_twist, plant_time,
    release_time, follow_time, max_age, priority, max_lod
}

/// The result of the host's ground ray cast under a foot.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_ground_hit {
    pub struct_size: u32,
    /// Seconds since the ray was cast.
    pub age: f32,
    /// The hit point, in the world.
    pub position: ls_vec3,
    /// The surface normal, in the world. Default: +Y.
    pub normal: ls_vec3,
    /// The platform in the world, when the ray was cast. Default: the identity.
    pub platform_transform: ls_mat4,
    /// The host's id for the platform that was hit. Zero for the static world.
    pub platform: u64,
    /// The point that a second ray hit, in the world. Cast it at the third point of
    /// ls_constraints_foot_probe_ahead.
    pub ahead: ls_vec3,
    /// Whether ahead is set.
    pub has_ahead: ls_bool,
}

growable!(ls_ground_hit { normal: Vec3::Y.into(), platform_transform: Affine3A::IDENTITY.into() });

impl ls_ground_hit {
    #[inline(always)]
    pub(in crate::ffi) fn hit(&self) -> Result<GroundHit> {
        Ok(GroundHit {
            position: self.position.into(),
            normal: self.normal.into(),
            age: self.age,
            platform: self.platform,
            platform_transform: self.platform_transform.affine("a platform's transform")?,
            ahead: (self.has_ahead != 0).then_some(self.ahead.into()),
        })
    }
}

/// A foot's locking state.
#[repr(u32)]
pub enum ls_contact {
    /// It follows the animation, over the ground.
    LS_CONTACT_FREE = 0,
    /// It is blending to its locked position.
    LS_CONTACT_PLANTING = 1,
    /// It is locked to its platform, and rolls over its heel or ball as animated.
    LS_CONTACT_PLANTED = 2,
    /// It is blending back to the animation.
    LS_CONTACT_RELEASING = 3,
}

/// A foot's state after the last solve.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_foot_report {
    pub struct_size: u32,
    /// An ls_contact.
    pub contact: u32,
    /// The foot has a ground hit that is neither too old nor far out of reach.
    pub has_ground: ls_bool,
    /// The weight of its goals.
    pub weight: f32,
    /// By how much the leg falls short of where the foot should be, in world units.
    pub residual: f32,
    /// How far the pelvis has dropped for all the legs, in metres after placement.
    pub pelvis_drop: f32,
    /// The platform that it stands on or follows.
    pub platform: u64,
}

growable!(ls_foot_report {});

/// A time range in which a foot is on the ground.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_contact_span {
    pub struct_size: u32,
    pub leg: u32,
    /// Seconds from the clip's start.
    pub start: f64,
    /// Seconds from the clip's start. If it is before start, the span wraps round the end of the loop.
    pub end: f64,
}

growable!(ls_contact_span {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_leg_desc_init(desc: *mut ls_leg_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_footing_desc_init(desc: *mut ls_footing_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ground_hit_init(hit: *mut ls_ground_hit, size: usize) {
    // SAFETY: `hit` is NULL or writable for `size` bytes.
    unsafe { sized::init(hit, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_foot_report_init(report: *mut ls_foot_report, size: usize) {
    // SAFETY: `report` is NULL or writable for `size` bytes.
    unsafe { sized::init(report, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_span_init(span: *mut ls_contact_span, size: usize) {
    // SAFETY: `span` is NULL or writable for `size` bytes.
    unsafe { sized::init(span, size) }
}

/// Gives the points to cast ground rays at: the heel and the ball of a foot in the world, as if it stood
/// flat. Call it after setting the world transform and moving the platforms. It reads the animated pose,
/// even after a solve.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_foot_probe(
    constraints: Option<&ls_constraints>,
    pose: Option<&ls_pose>,
    leg: u32,
    out_heel: *mut ls_vec3,
    out_ball: *mut ls_vec3,
) -> ls_status {
    read_stack(constraints, |stack| {
        let points = stack.foot_probe(non_null(pose, "the pose")?, leg as usize)?;
        // SAFETY: each output is NULL or writable.
        unsafe { write_points([out_heel, out_ball], points) }
    })
}

/// As ls_constraints_foot_probe, with a third point that runs ahead of the foot as far as its predicted
/// landing. With the ground there in ls_ground_hit.ahead, a swinging foot clears steps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_foot_probe_ahead(
    constraints: Option<&ls_constraints>,
    pose: Option<&ls_pose>,
    leg: u32,
    out_heel: *mut ls_vec3,
    out_ball: *mut ls_vec3,
    out_ahead: *mut ls_vec3,
) -> ls_status {
    read_stack(constraints, |stack| {
        let points = stack.foot_probe_ahead(non_null(pose, "the pose")?, leg as usize)?;
        // SAFETY: each output is NULL or writable.
        unsafe { write_points([out_heel, out_ball, out_ahead], points) }
    })
}

/// The outputs stay raw pointers, because a host may pass one variable for all those that it ignores.
///
/// # Safety
/// Each output is NULL or writable.
#[inline]
unsafe fn write_points<const N: usize>(outs: [*mut ls_vec3; N], points: [Vec3; N]) -> Result<()> {
    non_null(outs.iter().all(|out| !out.is_null()).then_some(()), "the output")?;
    // SAFETY: none is NULL, so each is writable.
    outs.into_iter().zip(points).for_each(|(out, point)| unsafe { out.write(point.into()) });
    Ok(())
}

/// Sets the ground hit under a foot, which is used until it is older than max_age. With NULL, the foot fades
/// back to the animation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_ground(
    constraints: *mut ls_constraints,
    leg: u32,
    hit: *const ls_ground_hit,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `hit` is NULL or readable for its `struct_size`.
    unsafe {
        with_stack(constraints, |stack| {
            let hit = (!hit.is_null()).then(|| sized::read(hit).and_then(|hit| hit.hit())).transpose()?;
            stack.set_ground(leg as usize, hit.as_ref())
        })
    }
}

/// Updates a moving platform's transform, so that the feet planted on it move with it. A new ground hit does
/// the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_move_platform(
    constraints: *mut ls_constraints,
    platform: u64,
    transform: Option<&ls_mat4>,
) -> ls_status {
    const WHAT: &str = "a platform's transform";
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| {
            stack.move_platform(platform, non_null(transform, WHAT)?.affine(WHAT)?)
        })
    }
}

/// Adds from 0 to 1 to a foot's contact weight for the next solve. That weight then controls foot locking,
/// instead of the foot's height and speed: it plants above 0.6, and is released below 0.4.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_feed_contact(
    constraints: *mut ls_constraints,
    leg: u32,
    weight: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { with_stack(constraints, |stack| stack.feed_contact(leg as usize, weight)) }
}

/// Adds every foot's contact weight from a contact track, at a playhead's time. `weight`, from 0 to 1, is the
/// clip's blend weight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_feed_contacts(
    constraints: *mut ls_constraints,
    track: Option<&ls_contact_track>,
    playhead: Option<&ls_playhead>,
    weight: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| {
            stack.feed_contacts(
                non_null(track, "the contact track")?,
                non_null(playhead, "the playhead")?,
                weight,
            )
        })
    }
}

/// As ls_constraints_feed_contacts, at a time in seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_feed_contacts_at(
    constraints: *mut ls_constraints,
    track: Option<&ls_contact_track>,
    time: f64,
    weight: f32,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| {
            stack.feed_contacts_at(non_null(track, "the contact track")?, time, weight)
        })
    }
}

/// Reads a foot's state after the last solve.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_foot_report(
    constraints: Option<&ls_constraints>,
    leg: u32,
    out: *mut ls_foot_report,
) -> ls_status {
    read_stack(constraints, |stack| {
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        let (out, foot) = (unsafe { Report::new(out) }?, stack.foot_report(leg as usize)?);
        out.write(ls_foot_report {
            contact: enum_to_c(
                foot.contact,
                &[Contact::Free, Contact::Planting, Contact::Planted, Contact::Releasing],
            ),
            has_ground: foot.has_ground.into(),
            weight: foot.weight,
            residual: foot.residual,
            pelvis_drop: foot.pelvis_drop,
            platform: foot.platform,
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// Detects foot contacts in a clip for each of a setup's legs: the times when the foot is low and moves with
/// the ground. Release the track with ls_contact_track_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_track_detect(
    rig: *const ls_rig,
    clip: *const ls_clip,
    setup: Option<&ls_setup>,
    out: Option<&mut MaybeUninit<*mut ls_contact_track>>,
) -> ls_status {
    // SAFETY: `rig` and `clip` are NULL or live handles.
    guard(|| unsafe {
        write_out_shared(out, || {
            ContactTrack::detect(
                &shared(rig, "the rig")?,
                &shared(clip, "the clip")?,
                non_null(setup, "the setup")?,
            )
        })
    })
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_track_retain(track: *const ls_contact_track) -> *mut ls_contact_track {
    // SAFETY: `track` is NULL or a live handle.
    unsafe { retain(track) }
}

/// Releases a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_track_release(track: *mut ls_contact_track) {
    // SAFETY: `track` is NULL or a reference that the host owns and gives up.
    unsafe { release(track) }
}

/// The number of spans.
#[unsafe(no_mangle)]
pub extern "C" fn ls_contact_track_count(track: Option<&ls_contact_track>) -> u32 {
    track.map_or(0, |track| track.spans().len() as u32)
}

/// Reads a span. They come by leg, and then by time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_track_span(
    track: Option<&ls_contact_track>,
    index: u32,
    out: *mut ls_contact_span,
) -> ls_status {
    guard(|| {
        let spans = non_null(track, "the contact track")?.spans();
        let span = indexed(spans.get(index as usize), index, spans.len(), "span")?;
        let span = ls_contact_span {
            leg: span.leg as u32,
            start: span.start,
            end: span.end,
            ..Growable::defaults()
        };
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }.map(|out| out.write(span))
    })
}

/// The velocity, in character space, at which to move a character that plays an in-place clip so that its
/// feet do not slide. Zero if the clip is not in place.
#[unsafe(no_mangle)]
pub extern "C" fn ls_contact_track_velocity(
    track: Option<&ls_contact_track>,
    out: Option<&mut MaybeUninit<ls_vec3>>,
) -> ls_status {
    guard(|| {
        crate::ffi::arguments::write_out(out, || Ok(non_null(track, "the contact track")?.velocity().into()))
    })
}
