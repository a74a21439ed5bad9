//! Describing a goal.

use super::name;
use crate::Result;
use crate::constraints::{Frame, Framing, Goal, GoalKind, Lens, PoleSpace, Sight, Subject, Target};
use crate::ffi::arguments::{enum_from_c, text};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::ik::Chain;
use glam::{Quat, Vec3};
use std::ffi::c_char;

/// The kind of constraint that a goal puts on its effector.
#[repr(u32)]
pub enum ls_goal_kind {
    /// Position: reach the target, or any point in the region around it.
    LS_GOAL_POSITION = 0,
    /// Orientation: match the target's rotation, within the tolerance. Only the chain's end joint is used.
    LS_GOAL_ORIENTATION = 1,
    /// Aim (look-at): point an axis at the target.
    LS_GOAL_AIM = 2,
    /// Distance: stay within a range of distances from the target. With LS_FRAME_JOINT, that is between two
    /// joints.
    LS_GOAL_DISTANCE = 3,
    /// Framing: keep the target at a screen position. For the root of a camera.
    LS_GOAL_FRAMING = 4,
}

/// What a goal moves.
#[repr(u32)]
pub enum ls_subject {
    /// The joints of its chain.
    LS_SUBJECT_CHAIN = 0,
    /// The whole character as a rigid body, through a world transform that is suggested to the host. The
    /// effector is on the chain's end or, if that is not set, on the host's transform itself.
    LS_SUBJECT_ROOT = 1,
    /// The socket subject_socket, which slides within its range while the joints stay still. The effector is
    /// the prop's grip, in the socket's space.
    LS_SUBJECT_SOCKET = 2,
}

/// How a camera projects.
#[repr(u32)]
pub enum ls_lens {
    /// lens_size is the angle from the bottom of the screen to its top.
    LS_LENS_PERSPECTIVE = 0,
    /// lens_size is the height of the view, in the camera's units.
    LS_LENS_ORTHOGRAPHIC = 1,
}

/// The coordinate frame (space) in which a target is given. If a frame cannot be resolved, for example
/// because its slot is unbound, the goal fades out and no error is returned.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum ls_frame_kind {
    /// The host's world.
    LS_FRAME_WORLD = 0,
    /// The host's transform of the character: Y-up metres, whatever the file's units and axes.
    LS_FRAME_CHARACTER = 1,
    /// The rig's model space, in the file's units and axes.
    LS_FRAME_MODEL = 2,
    /// The joint frame_joint, after the goals on other chains are solved.
    LS_FRAME_JOINT = 3,
    /// The entity bound to the slot frame_name, or its socket frame_site. A character's joints serve as sockets.
    LS_FRAME_SLOT = 4,
    /// The frame frame_name, which the host sets before each solve with ls_constraints_provide_frame.
    LS_FRAME_PROVIDED = 5,
    /// What the stack's frame callback gives for frame_key.
    LS_FRAME_CALLBACK = 6,
    /// The socket frame_site of the stack's setup, including any slide that goals gave it.
    LS_FRAME_SOCKET = 7,
    /// The point face and uv on the shape or tag frame_site: on what is bound to the slot frame_name, or with
    /// NULL on this character. X runs along u, Y along v, and Z out of the shape.
    LS_FRAME_SURFACE = 8,
    /// The point limb_fraction along the limb frame_site, whose owner is given as for a surface. Y runs
    /// towards its end, and Z is what faces forwards at rest.
    LS_FRAME_LIMB = 9,
}

/// The space in which a goal's pole is given.
#[repr(u32)]
pub enum ls_pole_space {
    LS_POLE_SPACE_CHARACTER = 0,
    LS_POLE_SPACE_WORLD = 1,
    LS_POLE_SPACE_MODEL = 2,
    /// The frame of the goal's target.
    LS_POLE_SPACE_TARGET = 3,
}

/// An IK goal: one constraint on one joint chain. Fields that belong to other kinds and frames are ignored.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_goal_desc {
    pub struct_size: u32,
    /// An ls_goal_kind. Default: position.
    pub kind: u32,
    pub chain: ls_chain,
    /// The effector, or an aim's eye, in the end joint's space.
    pub offset: ls_vec3,
    /// The target position, in the frame. For an additive position goal, the offset to add.
    pub position: ls_vec3,
    /// In the frame: the target orientation, or the axes of the region. For an additive orientation or aim,
    /// the rotation to add. Default: the identity.
    pub rotation: ls_quat,
    /// An ls_frame_kind. Default: the world.
    pub frame: u32,
    pub frame_joint: u32,
    /// An ls_face.
    pub face: u32,
    /// From 0 to 1 across the face. On a round face, u wraps. Default: the middle.
    pub uv: [f32; 2],
    /// From 0 to 1.
    pub limb_fraction: f32,
    /// Takes the scale out of the frame, so that the target is in metres on a body of any size.
    pub is_metric: ls_bool,
    /// An ls_subject. Default: the chain.
    pub subject: u32,
    /// Adds the target on top of the animation and of the absolute goals, as a recoil does.
    pub is_additive: ls_bool,
    /// Where goals compete for a chain, the higher priority wins.
    pub priority: i32,
    /// The finest LOD at which it acts. Default: 0.
    pub min_lod: u32,
    /// The coarsest LOD at which it acts. Default: all.
    pub max_lod: u32,
    /// From 0 to 1: blends from the animated pose to the target. Default: 1.
    pub weight: f32,
    /// From 0 to 1: caps the weight, and its sum with the other goals of the same priority. Default: 1.
    pub max_weight: f32,
    /// Seconds from no weight to full weight. Default: 0.15.
    pub ease_in: f32,
    /// Seconds from full weight to none. Default: 0.25.
    pub ease_out: f32,
    /// From 0 to 1: the progress of an interaction. It drives the trajectory, and is passed to the frame
    /// callback.
    pub phase: f32,
    /// An ls_pole_kind. Default: none.
    pub pole_kind: u32,
    /// An ls_pole_space. Default: the character's.
    pub pole_space: u32,
    pub pole: ls_vec3,
    /// Position: the half extents of a box along the target's axes, in the frame's units. Zero for a point.
    pub region: ls_vec3,
    /// Orientation: the allowed angular error.
    pub tolerance: f32,
    /// Distance: the minimum, in metres after placement.
    pub min_distance: f32,
    /// Distance: the maximum.
    pub max_distance: f32,
    /// Aim: the aim axis, in the end joint's space. Default: +Z.
    pub forward: ls_vec3,
    /// Aim: the up axis, in the end joint's space, which is turned towards the pole. Default: +Y.
    pub up: ls_vec3,
    /// Aim: the most that the axis may turn from its animated direction. Default: pi, no limit.
    pub max_angle: f32,
    /// Aim: each joint's share of the turn, from the chain's root. Default: all zero, for equal shares.
    pub spread: [f32; 8],
    /// Aim: an offset, as angles to the left of and above the target when seen from deviation_distance. The
    /// same offset point is aimed at from any distance.
    pub deviation: [f32; 2],
    /// Aim: in metres after placement. Default: 1.
    pub deviation_distance: f32,
    /// Framing: an ls_lens. Default: perspective.
    pub lens: u32,
    /// Framing: the vertical field of view or the view's height; see ls_lens. Default: 1.
    pub lens_size: f32,
    /// Framing: the screen's width over its height. Default: 1.
    pub aspect: f32,
    /// Framing: where the target should be. The screen runs from -1 to 1, rightwards and upwards.
    pub screen: [f32; 2],
    /// Framing: the half extents of a rectangle around that point, within which the target moves freely.
    pub dead_zone: [f32; 2],
    /// The name of the slot or the provided frame.
    pub frame_name: *const c_char,
    /// A socket, shape or limb. For a slot, NULL is the entity itself.
    pub frame_site: *const c_char,
    pub subject_socket: *const c_char,
    /// A trajectory of the stack's setup, which moves the target with the phase. May be NULL.
    pub trajectory: *const c_char,
    /// A name by which the host can suppress and list goals. May be NULL.
    pub label: *const c_char,
    /// For LS_FRAME_CALLBACK: a value that is passed to the callback.
    pub frame_key: u64,
    /// Aim: the most that the axis may turn about the character's up axis from its animated direction. Default: pi,
    /// no limit.
    pub max_yaw: f32,
    /// Aim: the same, upwards and downwards. Default: pi, no limit.
    pub max_pitch: f32,
    /// Aim: while the target is further than this from the animated direction, the aim eases back to the
    /// animation. It resumes within nine tenths of the angle. Default: pi, never.
    pub give_up_angle: f32,
    /// Aim: the fastest that it turns from the animated direction, in radians a second. Default: 0, no limit.
    pub turn_speed: f32,
}

fn default_goal() -> Goal {
    Goal::orientation(0, Frame::World, Quat::IDENTITY)
}

const SIGHT: Sight = Sight::new(Vec3::Z);

growable!(ls_goal_desc {
    chain: ls_chain::unset(),
    rotation: Quat::IDENTITY.into(),
    frame_joint: LS_NO_JOINT,
    uv: [0.5; 2],
    lens_size: 1.0,
    aspect: 1.0,
    max_lod: u32::MAX,
    weight: 1.0,
    max_weight: 1.0,
    ease_in: default_goal().ease_in,
    ease_out: default_goal().ease_out,
    forward: SIGHT.forward.into(),
    up: SIGHT.up.into(),
    max_angle: SIGHT.max_angle,
    max_yaw: SIGHT.max_yaw,
    max_pitch: SIGHT.max_pitch,
    give_up_angle: SIGHT.give_up_angle,
    deviation_distance: SIGHT.deviation_distance,
});

impl ls_goal_desc {
    /// # Safety
    /// `desc` is NULL or initialised, and its names are NULL or C strings.
    pub(in crate::ffi) unsafe fn read(desc: *const Self) -> Result<Goal> {
        const POLE_SPACES: [PoleSpace; 4] =
            [PoleSpace::Character, PoleSpace::World, PoleSpace::Model, PoleSpace::Target];
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let (desc, frame, subject, label, trajectory) = unsafe {
            let desc = sized::read(desc)?;
            (
                desc,
                desc.frame()?,
                desc.subject()?,
                name(desc.label, "the label")?,
                name(desc.trajectory, "the trajectory")?,
            )
        };
        Ok(Goal {
            kind: desc.kind()?,
            subject,
            chain: if subject == Subject::Chain { desc.chain.chain()? } else { Chain::new(0) },
            is_metric: desc.is_metric != 0,
            trajectory,
            offset: desc.offset.into(),
            frame,
            target: Target { position: desc.position.into(), rotation: desc.rotation.into() },
            is_additive: desc.is_additive != 0,
            priority: desc.priority,
            label,
            min_lod: desc.min_lod,
            max_lod: desc.max_lod,
            weight: desc.weight,
            max_weight: desc.max_weight,
            pole: pole(desc.pole_kind, desc.pole)?,
            pole_space: enum_from_c(desc.pole_space, &POLE_SPACES, "pole_space")?,
            ease_in: desc.ease_in,
            ease_out: desc.ease_out,
            phase: desc.phase,
        })
    }

    fn kind(&self) -> Result<GoalKind> {
        let sight = Sight {
            forward: self.forward.into(),
            up: self.up.into(),
            max_angle: self.max_angle,
            max_yaw: self.max_yaw,
            max_pitch: self.max_pitch,
            give_up_angle: self.give_up_angle,
            turn_speed: self.turn_speed,
            spread: self.spread,
            deviation: self.deviation.into(),
            deviation_distance: self.deviation_distance,
        };
        let lenses = [Lens::Perspective(self.lens_size), Lens::Orthographic(self.lens_size)];
        let (lens, screen, dead_zone) =
            (enum_from_c(self.lens, &lenses, "the lens")?, self.screen.into(), self.dead_zone.into());
        let kinds = [
            GoalKind::Position { region: self.region.into() },
            GoalKind::Orientation { tolerance: self.tolerance },
            GoalKind::Aim(sight),
            GoalKind::Distance { min: self.min_distance, max: self.max_distance },
            GoalKind::Framing(Framing { lens, aspect: self.aspect, screen, dead_zone }),
        ];
        enum_from_c(self.kind, &kinds, "a goal's kind")
    }

    /// # Safety
    /// The string that the subject uses is NULL or a C string.
    unsafe fn subject(&self) -> Result<Subject> {
        let root = Subject::Root((self.chain.end != LS_NO_JOINT).then_some(self.chain.end as usize));
        match enum_from_c(self.subject, &[Some(Subject::Chain), Some(root), None], "a goal's subject")? {
            Some(subject) => Ok(subject),
            // SAFETY: the caller guarantees that `self.subject_socket` is NULL or a C string.
            None => Ok(Subject::Socket(unsafe { text(self.subject_socket, "subject_socket") }?.into())),
        }
    }

    /// # Safety
    /// The strings that the frame uses are NULL or NUL-terminated.
    unsafe fn frame(&self) -> Result<Frame> {
        use ls_frame_kind::*;
        const KINDS: [ls_frame_kind; 10] = [
            LS_FRAME_WORLD,
            LS_FRAME_CHARACTER,
            LS_FRAME_MODEL,
            LS_FRAME_JOINT,
            LS_FRAME_SLOT,
            LS_FRAME_PROVIDED,
            LS_FRAME_CALLBACK,
            LS_FRAME_SOCKET,
            LS_FRAME_SURFACE,
            LS_FRAME_LIMB,
        ];
        // SAFETY: the caller meets this function's `# Safety` conditions.
        unsafe {
            let (frame_name, site) =
                (|| text(self.frame_name, "frame_name"), || text(self.frame_site, "frame_site"));
            let slot = || name(self.frame_name, "frame_name");
            Ok(match enum_from_c(self.frame, &KINDS, "a goal's frame")? {
                LS_FRAME_WORLD => Frame::World,
                LS_FRAME_CHARACTER => Frame::Character,
                LS_FRAME_MODEL => Frame::Model,
                LS_FRAME_JOINT => Frame::Joint(self.frame_joint as usize),
                LS_FRAME_SLOT => Frame::socket(frame_name()?, name(self.frame_site, "frame_site")?),
                LS_FRAME_PROVIDED => Frame::Provided(frame_name()?.into()),
                LS_FRAME_CALLBACK => Frame::Callback(self.frame_key),
                LS_FRAME_SOCKET => Frame::Socket(site()?.into()),
                LS_FRAME_SURFACE => {
                    Frame::Surface { slot: slot()?, point: surface_point(site()?, self.face, self.uv)? }
                }
                LS_FRAME_LIMB => {
                    Frame::Limb { slot: slot()?, limb: site()?.into(), fraction: self.limb_fraction }
                }
            })
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_goal_desc_init(desc: *mut ls_goal_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}
