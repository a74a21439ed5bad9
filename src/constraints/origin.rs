//! Origin shifting, for worlds that are too large for `f32` coordinates.

use super::entry::{Entry, Space};
use super::resolved_target::World;
use super::{Constraints, Frame, PoleSpace};
use crate::error::{Error, Result, require_origin};
use crate::ik::Pole;
use glam::{Affine3A, Vec3, Vec3A};

impl Constraints {
    /// Moves the world's origin to `origin`, which is subtracted from every world position that the stack holds:
    /// its world transform, world-space targets and poles, bound and provided frames, ground hits and platforms.
    /// The pose is unaffected. Call it between frames, and give positions in the new world from then on.
    pub fn shift_origin(&mut self, origin: Vec3) -> Result<()> {
        require_origin(origin.as_dvec3())?;
        let translation = self.world.transform.translation - Vec3A::from(origin);
        self.world =
            World::new(Affine3A { translation, ..self.world.transform }).ok_or(Error::InvalidArgument {
                what: "the new origin",
                expected: "near enough for the character's scale",
            })?;
        self.progress.solved_world.translation -= Vec3A::from(origin);
        self.goals.entries.iter_mut().for_each(|entry| entry.shift_origin(origin, self.metre));
        self.frames.shift_origin(origin);
        self.feet.shift_origin(origin);
        self.stage_state.iter_mut().for_each(|stages| stages.shift_origin(origin));
        Ok(())
    }
}

impl Entry {
    /// `metre` is in the host's units.
    fn shift_origin(&mut self, origin: Vec3, metre: f32) {
        let goal = &mut self.goal;
        let in_frame = match goal.frame {
            Frame::World if goal.is_metric => origin / metre,
            Frame::World => origin,
            _ => Vec3::ZERO,
        };
        // An additive goal's target is a displacement.
        let of_target = if goal.is_additive { Vec3::ZERO } else { in_frame };
        goal.target.position -= of_target;
        match (&mut goal.pole, goal.pole_space) {
            (Some(Pole::Point(point)), PoleSpace::World) => *point -= origin,
            (Some(Pole::Point(point)), PoleSpace::Target) => *point -= in_frame,
            _ => {}
        }
        if let Some(known) = &mut self.known {
            known.target.position -= of_target;
            if let Some(anchor) = known.anchor.as_mut().filter(|anchor| anchor.space == Space::World) {
                anchor.transform.translation -= Vec3A::from(origin);
            }
        }
        // Other goals are measured in character space.
        if let Some(measure) = self.state.measure.as_mut().filter(|_| self.key.is_root()) {
            measure.effector -= origin;
            measure.target -= origin;
        }
    }
}
