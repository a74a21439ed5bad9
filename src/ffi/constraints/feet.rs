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

/// A leg whose foot stands flat in the rest pose. Lengths are in metres after placement.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_leg_desc {
    pub struct_size: u32,
    /// It ends at the ankle.
    pub chain: ls_chain,
    /// How far behind the ankle the heel touches the ground.
    pub heel: f32,
    /// How far ahead the ball of the foot does. Default: -1, under the ankle's first child.
    pub ball: f32,
    pub name: *const c_char,
}

growable!(ls_leg_desc { chain: ls_chain::unset(), ball: -1.0 });

impl ls_leg_desc {
    /// # Safety
    /// Its name is as the header says.
    pub(super) unsafe fn leg(&self) -> Result<Leg> {
        // SAFETY: the caller's promise.
        let name = unsafe { text(self.name, "a leg's name") }?.into();
        Ok(Leg {
            name,
            chain: self.chain.chain()?,
            heel: self.heel,
            ball: (self.ball != -1.0).then_some(self.ball),
        })
    }
}

/// How feet are placed. Lengths are in metres after placement.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_footing_desc {
    pub struct_size: u32,
    /// The joint that drops so that the legs reach. Default: the lowest one above all legs.
    pub pelvis: u32,
    /// The furthest that it drops. Default: 0.4.
    pub max_drop: f32,
    /// The steepest slope that a long body on three legs or more leans to. Default: 35 degrees.
    pub max_lean: f32,
    /// The steepest slope that an ankle rolls to. Default: 40 degrees.
    pub max_tilt: f32,
    /// The height of the floor that the clips and the rest pose stand on.
    pub floor: f32,
    /// An animated foot plants when it is lower than this, and slower than plant_speed. Default: 0.03.
    pub plant_height: f32,
    /// It lets go when it is higher than this, or faster than twice plant_speed. Default: 0.05.
    pub release_height: f32,
    /// Over its platform, in metres a second. Default: 0.5.
    pub plant_speed: f32,
    /// A planted foot lets go when the animated one is this far from it. Default: 0.2.
    pub max_drift: f32,
    /// Or when that has turned this far from it. Default: 45 degrees.
    pub max_twist: f32,
    /// From touching down to standing still. Default: 0.08.
    pub plant_time: f32,
    /// From letting go to following the animation. Default: 0.2.
    pub release_time: f32,
    /// In which a foot in the air, and the pelvis, follow a step in the ground. Default: 0.15.
    pub follow_time: f32,
    /// A ground hit older than this is dropped. Default: 0.25.
    pub max_age: f32,
    /// That of the goals that place the feet.
    pub priority: i32,
    /// The coarsest LOD at which they act. Default: all.
    pub max_lod: u32,
    /// Their label. NULL is "feet".
    pub label: *const c_char,
}

/// Both ways, for the fields that are the same in C and in Rust.
macro_rules! footing_fields {
    ($($field:ident),*) => {
        growable!(ls_footing_desc { pelvis: LS_NO_JOINT, $($field: Footing::default().$field),* });

        impl ls_footing_desc {
            /// # Safety
            /// Its label is as the header says.
            pub(super) unsafe fn footing(&self) -> Result<Footing> {
                // SAFETY: the caller's promise.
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

/// What the host's ray has met under a foot.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_ground_hit {
    pub struct_size: u32,
    /// Seconds since the ray was cast.
    pub age: f32,
    /// In the world.
    pub position: ls_vec3,
    /// In the world. Default: +Y.
    pub normal: ls_vec3,
    /// The platform in the world, when the ray was cast. Default: the identity.
    pub platform_transform: ls_mat4,
    /// Any number that the host knows the ground by. Zero for the world itself.
    pub platform: u64,
}

growable!(ls_ground_hit { normal: Vec3::Y.into(), platform_transform: Affine3A::IDENTITY.into() });

/// Where a foot is in its step.
#[repr(u32)]
pub enum ls_contact {
    /// It follows the animation, over the ground.
    LS_CONTACT_FREE = 0,
    /// It is on its way to its anchor.
    LS_CONTACT_PLANTING = 1,
    /// It stands still on its platform, and rolls over its heel or ball as animated.
    LS_CONTACT_PLANTED = 2,
    /// It is on its way back to the animation.
    LS_CONTACT_RELEASING = 3,
}

/// A foot as the last solve left it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_foot_report {
    pub struct_size: u32,
    /// An ls_contact.
    pub contact: u32,
    /// It has a hit that is not too old.
    pub has_ground: ls_bool,
    /// That of its goals.
    pub weight: f32,
    /// By how much the leg falls short of where the foot should be, in world units.
    pub residual: f32,
    /// How far the pelvis has dropped for all the legs, in metres after placement.
    pub pelvis_drop: f32,
    /// The platform that it stands on or follows.
    pub platform: u64,
}

growable!(ls_foot_report {});

/// A time for which a foot is down.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_contact_span {
    pub struct_size: u32,
    pub leg: u32,
    /// Seconds from the clip's start.
    pub start: f64,
    /// The same. If it is before start, the span crosses the loop's seam.
    pub end: f64,
}

growable!(ls_contact_span {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_leg_desc_init(desc: *mut ls_leg_desc, size: usize) {
    // SAFETY: the header's contract.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_footing_desc_init(desc: *mut ls_footing_desc, size: usize) {
    // SAFETY: the header's contract.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_ground_hit_init(hit: *mut ls_ground_hit, size: usize) {
    // SAFETY: the header's contract.
    unsafe { sized::init(hit, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_foot_report_init(report: *mut ls_foot_report, size: usize) {
    // SAFETY: the header's contract.
    unsafe { sized::init(report, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_span_init(span: *mut ls_contact_span, size: usize) {
    // SAFETY: the header's contract.
    unsafe { sized::init(span, size) }
}

/// The heel and the ball of a foot in the world, as if it stood flat: where to look for ground. Call it with
/// the animated pose, after setting the world transform and moving the platforms.
#[unsafe(no_mangle)]
pub extern "C" fn ls_constraints_foot_probe(
    constraints: Option<&ls_constraints>,
    pose: Option<&ls_pose>,
    leg: u32,
    out_heel: Option<&mut MaybeUninit<ls_vec3>>,
    out_ball: Option<&mut MaybeUninit<ls_vec3>>,
) -> ls_status {
    read_stack(constraints, |stack| {
        let outs = [non_null(out_heel, "the output")?, non_null(out_ball, "the output")?];
        let points = stack.foot_probe(non_null(pose, "the pose")?, leg as usize)?;
        outs.into_iter().zip(points).for_each(|(out, point)| *out = MaybeUninit::new(point.into()));
        Ok(())
    })
}

/// Gives a foot the ground under it, which serves until it is too old. With NULL, the foot fades back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_ground(
    constraints: *mut ls_constraints,
    leg: u32,
    hit: *const ls_ground_hit,
) -> ls_status {
    let convert = |ls_ground_hit { age, position, normal, platform_transform, platform, .. }| {
        let platform_transform = platform_transform.affine("a platform's transform")?;
        Ok(GroundHit { position: position.into(), normal: normal.into(), age, platform, platform_transform })
    };
    // SAFETY: the header's contract.
    unsafe {
        with_stack(constraints, |stack| {
            let hit = (!hit.is_null()).then(|| sized::read(hit).and_then(convert)).transpose()?;
            stack.set_ground(leg as usize, hit.as_ref())
        })
    }
}

/// Says where a platform is now, and so carries the feet that stand on it. A fresh hit does the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_move_platform(
    constraints: *mut ls_constraints,
    platform: u64,
    transform: Option<&ls_mat4>,
) -> ls_status {
    const WHAT: &str = "a platform's transform";
    // SAFETY: the header's contract.
    unsafe {
        with_stack(constraints, |stack| {
            stack.move_platform(platform, non_null(transform, WHAT)?.affine(WHAT)?)
        })
    }
}

/// Adds from 0 to 1 to a foot's contact weight for the next solve, which then decides in place of the foot's
/// height and speed: it plants above 0.6, and lets go below 0.4.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_feed_contact(
    constraints: *mut ls_constraints,
    leg: u32,
    weight: f32,
) -> ls_status {
    // SAFETY: the header's contract.
    unsafe { with_stack(constraints, |stack| stack.feed_contact(leg as usize, weight)) }
}

/// Feeds every foot its contact at a playhead's time. The weight, from 0 to 1, is the clip's in the blend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_feed_contacts(
    constraints: *mut ls_constraints,
    track: Option<&ls_contact_track>,
    playhead: Option<&ls_playhead>,
    weight: f32,
) -> ls_status {
    // SAFETY: the header's contract.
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
    // SAFETY: the header's contract.
    unsafe {
        with_stack(constraints, |stack| {
            stack.feed_contacts_at(non_null(track, "the contact track")?, time, weight)
        })
    }
}

/// Reads a foot as the last solve left it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_foot_report(
    constraints: Option<&ls_constraints>,
    leg: u32,
    out: *mut ls_foot_report,
) -> ls_status {
    read_stack(constraints, |stack| {
        // SAFETY: the header's contract.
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

/// Finds when in a clip each of a setup's legs is down: while its foot is low, and moves with the ground.
/// Release the track with ls_contact_track_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_track_detect(
    rig: *const ls_rig,
    clip: *const ls_clip,
    setup: Option<&ls_setup>,
    out: Option<&mut MaybeUninit<*mut ls_contact_track>>,
) -> ls_status {
    // SAFETY: the header's contract.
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

/// Adds a reference, and returns it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_track_retain(track: *const ls_contact_track) -> *mut ls_contact_track {
    // SAFETY: the header's contract.
    unsafe { retain(track) }
}

/// Gives up a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_contact_track_release(track: *mut ls_contact_track) {
    // SAFETY: the header's contract.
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
        // SAFETY: the header's contract.
        unsafe { Report::new(out) }.map(|out| out.write(span))
    })
}

/// The velocity in character space at which the clip's feet stand still: zero if it travels by itself.
#[unsafe(no_mangle)]
pub extern "C" fn ls_contact_track_velocity(
    track: Option<&ls_contact_track>,
    out: Option<&mut MaybeUninit<ls_vec3>>,
) -> ls_status {
    guard(|| {
        crate::ffi::arguments::write_out(out, || Ok(non_null(track, "the contact track")?.velocity().into()))
    })
}
