//! What a list of operations may need besides clips.

use super::leg_warp::Legs;
use crate::asset::Skeleton;
use crate::error::Result;
use crate::math::{JointGroup, LANES, Transform, quat};
use crate::record::{Reader, Writer};
use std::sync::Arc;

#[derive(Debug)]
pub(crate) struct Sources {
    pub(crate) poses: Box<[HostPose]>,
    pub(crate) legs: Option<Arc<Legs>>,
}

/// A pose from the host, such as a ragdoll's. It starts as the rest pose.
#[derive(Clone, Debug)]
pub(crate) struct HostPose {
    /// As it was given, and as it will be a little later if it moves on in the same way.
    poses: [Box<[JointGroup]>; 2],
    joint_count: usize,
    is_moving: bool,
    /// The ticks since it was given, up to 2, and their seconds.
    ticks: u8,
    seconds: f64,
}

impl HostPose {
    /// After so many ticks without a new pose, it stands still.
    const STALE: u8 = 2;

    pub(crate) fn new(skeleton: &Skeleton) -> Self {
        let poses = [(); 2].map(|()| skeleton.rest_groups.clone());
        Self {
            poses,
            joint_count: skeleton.joint_count(),
            is_moving: false,
            ticks: Self::STALE,
            seconds: 0.0,
        }
    }

    pub(crate) fn joints(&self, is_ahead: bool) -> &[JointGroup] {
        &self.poses[usize::from(is_ahead && self.is_moving)]
    }

    /// Takes a pose. If the last came one tick before, their difference predicts the pose of `ahead` seconds later.
    pub(crate) fn set(&mut self, joints: &[JointGroup], ahead: f64) {
        self.is_moving = self.ticks == 1 && self.seconds > 1e-6;
        let ([now, later], share) = (&mut self.poses, (ahead / self.seconds) as f32);
        for (group, lane) in
            (0..self.joint_count).filter(|_| self.is_moving).map(|joint| (joint / LANES, joint % LANES))
        {
            let (from, to) = (now[group].get(lane), joints[group].get(lane));
            let predicted = Transform {
                translation: to.translation + (to.translation - from.translation) * share,
                rotation: quat::nlerp(to.rotation, from.rotation, -share),
                scale: to.scale + (to.scale - from.scale) * share,
            };
            later[group].set(lane, &predicted.checked("").unwrap_or(to));
        }
        now.copy_from_slice(joints);
        (self.ticks, self.seconds) = (0, 0.0);
    }

    pub(crate) fn pass(&mut self, seconds: f64) {
        self.ticks = Self::STALE.min(self.ticks + 1);
        self.is_moving &= self.ticks < Self::STALE;
        self.seconds = if self.ticks < Self::STALE { seconds } else { 0.0 };
    }

    /// The most bytes that [`HostPose::write`] writes.
    pub(crate) fn largest_size(skeleton: &Skeleton) -> usize {
        2 + size_of::<f64>() + 2 * skeleton.joint_count() * size_of::<[f32; 10]>()
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.put(&(self.is_moving, self.ticks, self.seconds));
        for pose in &self.poses[..=usize::from(self.is_moving)] {
            (0..self.joint_count)
                .for_each(|joint| writer.put(&pose[joint / LANES].rows.map(|row| row[joint % LANES])));
        }
    }

    pub(crate) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let (is_moving, ticks, seconds): (bool, u8, f64) = reader.take()?;
        if ticks > Self::STALE || !seconds.is_finite() {
            return Err(Reader::DAMAGED);
        }
        for pose in &mut self.poses[..=usize::from(is_moving)] {
            for joint in 0..self.joint_count {
                let numbers = Some(reader.take::<[f32; 10]>()?)
                    .filter(|numbers| numbers.iter().all(|it| it.is_finite()));
                let rows = pose[joint / LANES].rows.iter_mut().zip(numbers.ok_or(Reader::DAMAGED)?);
                rows.filter(|_| !is_dry_run).for_each(|(row, number)| row[joint % LANES] = number);
            }
        }
        if !is_dry_run {
            (self.is_moving, self.ticks, self.seconds) = (is_moving, ticks, seconds);
        }
        Ok(())
    }
}
