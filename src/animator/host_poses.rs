//! Takes the poses that a graph's `pose` states play.

use super::animator::Animator;
use super::switch::VELOCITY_STEP;
use crate::error::{Error, Result};
use crate::pose::Pose;

impl Animator {
    /// Copies a pose for the states that play the pose with this name. With `None` it takes a snapshot of the last pose
    /// that was evaluated, constraints included, which needs [`AnimatorOptions::keeps_poses`](super::AnimatorOptions).
    ///
    /// A pose that is given before each tick has a velocity, which an inertialization out of it keeps.
    pub fn set_pose(&mut self, name: &str, pose: Option<&Pose>) -> Result<()> {
        let index = self.graph.logic.poses.iter().position(|own| *own == name);
        let index = index.ok_or_else(|| Error::NameNotFound { what: "pose", name: name.into() })?;
        pose.map(|pose| pose.require_joints_of(self.graph.rig.skeleton(), "animator")).transpose()?;
        let kept = self
            .history
            .as_ref()
            .filter(|history| history.count > 0)
            .map(|history| &*history.poses[1].joints);
        let (what, expected) = (
            "an animator that takes a snapshot",
            "created with keeps_poses, and evaluated since its last seek, restore or swap",
        );
        let joints = pose.map(Pose::groups).or(kept).ok_or(Error::InvalidArgument { what, expected })?;
        self.logic.iter_mut().for_each(|logic| logic.poses_mut()[index].set(joints, VELOCITY_STEP));
        // A capture has no room for a pose among its inputs, but a checkpoint holds it.
        self.record_state();
        Ok(())
    }
}
