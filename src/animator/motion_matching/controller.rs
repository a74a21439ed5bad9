//! Keeps the character with the host's controller, whichever state plays.

use super::Matcher;
use super::report::leading;
use super::trajectory::excess;
use crate::animator::Animator;
use crate::math::RootTransform;
use glam::DVec3;

impl Animator {
    /// Adds to the tick's root motion what puts the character at the controller's height, and within `max_distance` of it
    /// along the ground. A match state that plays has closed that distance already.
    #[inline(never)]
    pub(super) fn follow_controller(&mut self, controller: DVec3, matchers: &[Matcher]) {
        let Some((desc, _)) = leading(&self.graph, matchers).filter(|_| self.steering.is_some()) else {
            return;
        };
        let (location, units) = (self.root.location, self.options.units_per_metre);
        let rise = (location.rotation.conjugate() * (controller - location.translation)).y;
        let pull = excess(self.in_character(controller), desc.max_distance).as_dvec2() * units;
        self.root.take_step(RootTransform::from_translation(DVec3::new(pull.x, rise, pull.y)), false);
    }
}
