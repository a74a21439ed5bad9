//! Measures the pose that a match state takes over from, so that it starts at a frame that fits.

use crate::animator::Animator;
use crate::animator::plan::PlanTime;
use crate::animator::switch::VELOCITY_STEP;
use crate::asset::Rig;
use crate::asset::database::{Feature, MAX_FEATURES};
use crate::math::{JointGroup, LANES, affine};
use glam::{Vec3, Vec3A};

fn place(rig: &Rig, pose: &[JointGroup], joint: usize) -> Vec3 {
    let locals =
        rig.skeleton().lineage(joint).map(|joint| pose[joint / LANES].get(joint % LANES).to_affine());
    locals.chain([rig.placement()]).fold(Vec3A::ZERO, |point, above| affine::point(&above, point)).into()
}

impl Animator {
    /// The features of the joints as they are shown now, for one of the match states. The last tick took `seconds`.
    #[cold]
    pub(super) fn shown_features(&mut self, index: usize, seconds: f32) -> [f32; MAX_FEATURES] {
        let (mut features, root) = ([0.0; MAX_FEATURES], self.root_velocity(seconds));
        self.with_scratch(&mut |this, poses, _| {
            let (now, next) = poses.split_at_mut(poses.len() / 3);
            let next = &mut next[..now.len()];
            this.observe(PlanTime::Now, now, None);
            this.observe(PlanTime::Extrapolated(VELOCITY_STEP), next, None);
            let (rig, mut rest) = (&this.graph.rig, &mut features[..]);
            for channel in this.graph.logic.match_states[index].database.channels() {
                let own = rest.split_off_mut(..channel.feature.size()).unwrap_or_default();
                match channel.feature {
                    Feature::Position(joint) => place(rig, now, joint).write_to_slice(own),
                    Feature::Velocity(joint) => {
                        let (from, to) = (place(rig, now, joint), place(rig, next, joint));
                        let carried = Vec3::new(root.position.x, 0.0, root.position.y)
                            + Vec3::Y.cross(from) * root.heading;
                        ((to - from) / VELOCITY_STEP as f32 + carried).write_to_slice(own);
                    }
                    Feature::Trajectory(_) | Feature::Facing(_) => {}
                }
            }
        });
        self.replan();
        features
    }
}
