//! A camera is a stack with no joints, whose root the goals move. It looks along -Z, with +Y up.

use super::RootOptions;
use crate::asset::Rig;
use crate::constraints::{Constraints, ConstraintsOptions};
use crate::error::{Error, Result, require, require_finite, require_non_negative};
use crate::ik::ray::Ray;
use crate::math::affine;
use crate::pose::{Pose, PoseOptions};
use glam::{Affine3A, BVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// How a camera projects.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Lens {
    /// A perspective projection with this vertical field of view, in radians.
    Perspective(f32),
    /// An orthographic projection with this view height, in the camera's units.
    Orthographic(f32),
}

/// Where on the screen a subject should be. The screen runs from -1 to 1, rightwards and upwards.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Framing {
    /// The projection.
    pub lens: Lens,
    /// The screen's width over its height.
    pub aspect: f32,
    /// The screen position.
    pub screen: Vec2,
    /// The half size of a rectangle around that position, within which the subject moves freely.
    pub dead_zone: Vec2,
}

impl Framing {
    /// In the middle of the screen.
    pub const fn new(lens: Lens, aspect: f32) -> Self {
        Self { lens, aspect, screen: Vec2::ZERO, dead_zone: Vec2::ZERO }
    }

    pub(in crate::constraints) fn check(&self) -> Result<()> {
        require_finite(
            self.screen.is_finite() && self.dead_zone.is_finite(),
            "a screen point and its dead zone",
        )?;
        require_non_negative(self.dead_zone.min_element().into(), "a dead zone")?;
        require(self.aspect.is_normal() && self.aspect > 0.0, "the aspect", "positive")?;
        match self.lens {
            Lens::Perspective(angle) => {
                require(angle > 1e-6 && angle < 3.1, "the field of view", "from 0 to 3.1 radians")
            }
            Lens::Orthographic(height) => {
                require(height.is_normal() && height > 0.0, "the view's height", "positive")
            }
        }
    }

    /// The line of sight through the nearest point of the screen at which the subject may be.
    pub(in crate::constraints) fn sight_line(&self, camera: &Affine3A, eye: Vec3, subject: Vec3) -> Ray {
        let seen =
            Vec3::from(affine::vector(&affine::invert(camera).unwrap_or_default(), (subject - eye).into()));
        let allowed = |on_plane: Vec2, half_height: f32| {
            let half = Vec2::new(self.aspect, 1.0) * half_height;
            on_plane.max((self.screen - self.dead_zone) * half).min((self.screen + self.dead_zone) * half)
        };
        let (origin, direction) = match self.lens {
            // A subject behind the camera counts as far off that side of the screen.
            Lens::Perspective(angle) => {
                (Vec2::ZERO, allowed(seen.truncate() / (-seen.z).max(1e-6), libm::tanf(0.5 * angle)))
            }
            Lens::Orthographic(height) => (allowed(seen.truncate(), 0.5 * height), Vec2::ZERO),
        };
        let camera = Affine3A { translation: eye.into(), ..*camera };
        Ray { origin: origin.extend(0.0), direction: direction.extend(-1.0) }.transformed(&camera)
    }
}

impl Constraints {
    /// A stack for a camera, whose goals are all on the root. It moves, yaws about the world's +Y and pitches,
    /// until [`Constraints::set_root_options`] says otherwise.
    pub fn for_camera(options: ConstraintsOptions) -> Result<Self> {
        let rig = Rig::without_joints()?;
        let mut stack = Self::new(&rig, options)?;
        stack.root.options =
            RootOptions { moves: BVec3::TRUE, turns: BVec3::new(true, true, false), up: Some(Vec3::Y) };
        stack.root.camera = Some(Box::new(Pose::new(&rig, PoseOptions::default())?));
        Ok(stack)
    }

    /// The camera's transform once its goals have moved it from `start`, or with `None` from where the last
    /// call left it.
    pub fn solve_camera(&mut self, start: Option<Affine3A>, delta_seconds: f64) -> Result<Affine3A> {
        const NO_CAMERA: Error =
            Error::InvalidArgument { what: "the stack", expected: "one that was created for a camera" };
        require_non_negative(delta_seconds, "the time step")?;
        if self.root.camera.is_none() || self.is_scheduled() {
            return Err(NO_CAMERA);
        }
        match start {
            Some(start) => self.set_world(start)?,
            None => self.accept_root(),
        }
        let mut pose = self.root.camera.take().ok_or(NO_CAMERA)?;
        let solved = self.solve(&mut pose, delta_seconds);
        self.root.camera = Some(pose);
        solved.map(|()| self.root_suggestion())
    }
}
