use super::state::{LimitMemory, SolverState};
use super::{JointLimit, Range};
use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result, require, require_index, require_non_negative};
use crate::math::Transform;
use crate::pose::Pose;
use std::sync::Arc;

/// The joint limits of a rig. Immutable, and shared by all its characters.
#[derive(Debug)]
pub struct Limits {
    skeleton: Arc<Skeleton>,
    ranges: Box<[Range]>,
    /// For each joint, its index in `ranges`.
    places: Box<[Option<u16>]>,
    has_speed_limits: bool,
}

impl Limits {
    /// At most one limit for each joint.
    pub fn new(rig: &Rig, limits: &[JointLimit]) -> Result<Arc<Self>> {
        let skeleton = rig.skeleton().clone();
        let (mut ranges, mut places) = (Vec::new(), vec![None; skeleton.joint_count()]);
        for limit in limits {
            require_index(limit.joint, places.len(), "joint")?;
            require(
                places[limit.joint].replace(ranges.len() as u16).is_none(),
                "a joint",
                "limited only once",
            )?;
            ranges.push(Range::new(
                limit.checked()?,
                ranges.len(),
                skeleton.rest_pose()[limit.joint].rotation,
            ));
        }
        let has_speed_limits = limits.iter().any(|limit| limit.max_speed > 0.0);
        Ok(Arc::new(Self { skeleton, ranges: ranges.into(), places: places.into(), has_speed_limits }))
    }

    /// Clamps a pose to the limits, with no IK, and returns how many joints that moved.
    ///
    /// Speed limits, and staying at the same bound between frames, need `state` and the seconds since its
    /// last use.
    pub fn apply(
        &self,
        pose: &mut Pose,
        mut state: Option<&mut SolverState>,
        delta_seconds: f64,
    ) -> Result<usize> {
        self.require_fit(pose.rig())?;
        require_non_negative(delta_seconds, "the time step")?;
        if let Some(state) = &mut state {
            state.follow(pose)?;
        }
        let mut moved = 0;
        for range in &self.ranges {
            let (joint, mut unused) = (range.limit.joint, Default::default());
            let memory = state.as_mut().map_or(&mut unused, |state| &mut state.limits[joint]);
            let local = pose.local(joint);
            let (allowed, is_clamped) = range.clamp(local.rotation.into(), &mut memory.side);
            let clamped = is_clamped.then(|| allowed.into());
            let slowed = range.slow(allowed.into(), &mut memory.last_rotation, delta_seconds);
            if let Some(rotation) = slowed.or(clamped) {
                pose.correct(joint, &Transform { rotation, ..local });
                moved += 1;
            }
        }
        Ok(moved)
    }

    /// Applies only the speed limits, and calls `on_slowed` for each joint that they slow down.
    pub(crate) fn limit_speeds(
        &self,
        pose: &mut Pose,
        memories: &mut [LimitMemory],
        seconds: f64,
        mut on_slowed: impl FnMut(usize, &Transform, &Transform),
    ) {
        for range in self.ranges.iter().filter(|range| range.limit.max_speed > 0.0) {
            let (joint, local) = (range.limit.joint, pose.local(range.limit.joint));
            if let Some(rotation) =
                range.slow(local.rotation, &mut memories[range.index].last_rotation, seconds)
            {
                pose.correct(joint, &Transform { rotation, ..local });
                on_slowed(joint, &local, &Transform { rotation, ..local });
            }
        }
    }

    /// Each limit, in the order given.
    pub fn joint_limits(&self) -> impl ExactSizeIterator<Item = &JointLimit> {
        self.ranges.iter().map(|range| &range.limit)
    }

    pub(crate) fn has_speed_limits(&self) -> bool {
        self.has_speed_limits
    }

    #[inline]
    pub(crate) fn range(&self, joint: usize) -> Option<&Range> {
        self.places[joint].map(|place| &self.ranges[usize::from(place)])
    }

    pub(crate) fn require_fit(&self, rig: &Rig) -> Result<()> {
        if self.skeleton.has_same_joints(rig.skeleton()) {
            Ok(())
        } else {
            Err(Error::WrongRig { what: "set of limits" })
        }
    }
}
