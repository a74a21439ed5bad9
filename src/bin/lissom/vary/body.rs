//! A body of other proportions, made from a rig and its setup.

use lissom::constraints::{GoalKind, Setup, Subject};
use lissom::glam::{DMat4, DVec3, Mat4};
use lissom::ik::{Chain, Method};
use lissom::{Pose, PoseOptions, Result, Rig, RigOptions, Skeleton, SkeletonOptions, Transform};
use std::sync::Arc;

pub struct Body {
    pub rig: Arc<Rig>,
    pub setup: Arc<Setup>,
    /// For each joint, the length factor of the bone that leads to it.
    bone_scales: Vec<f32>,
}

/// A joint, then its ancestors.
pub fn ancestors(skeleton: &Skeleton, joint: usize) -> impl Iterator<Item = usize> + Clone {
    std::iter::successors(Some(joint), |&joint| skeleton.parent(joint))
}

fn with_bone_scale(local: Transform, factor: f32) -> Transform {
    Transform { translation: local.translation * factor, ..local }
}

impl Body {
    pub fn new(rig: &Arc<Rig>, setup: &Setup, limbs: f32, width: f32) -> Result<Self> {
        let (skeleton, mut parts) = (rig.skeleton(), setup.parts().clone());
        let goals = parts.tag_tracks.iter().flat_map(|track| track.tags()).map(|tag| tag.goal);
        let reaches = goals.filter(|goal| {
            goal.subject == Subject::Chain
                && goal.chain.method != Method::Translate
                && matches!(goal.kind, GoalKind::Position { .. })
        });
        let named = parts.limbs.iter().map(|limb| Chain::between(limb.root, limb.end));
        let mut bone_scales = vec![1.0; skeleton.joint_count()];
        for chain in reaches.map(|goal| goal.chain).chain(named).chain(parts.legs.iter().map(|leg| leg.chain))
        {
            let root = chain.root.or_else(|| skeleton.parent(chain.mid.or(skeleton.parent(chain.end))?));
            ancestors(skeleton, chain.end)
                .take_while(|&joint| Some(joint) != root)
                .for_each(|joint| bone_scales[joint] = limbs);
        }

        let rest: Vec<_> = skeleton
            .rest_pose()
            .iter()
            .zip(&bone_scales)
            .map(|(&rest, &factor)| with_bone_scale(rest, factor))
            .collect();
        let paths: Vec<_> = skeleton.joint_paths().collect();
        let varied = Arc::new(Skeleton::new(
            &paths,
            &rest,
            Some(&vec![DMat4::IDENTITY; rest.len()]),
            SkeletonOptions::default(),
        )?);
        let lifted = |lift: f32| {
            let mut options = RigOptions::default();
            options.node_transform =
                DMat4::from_translation(DVec3::Y * f64::from(lift)) * Mat4::from(rig.placement()).as_dmat4();
            Rig::new(varied.clone(), options)
        };
        // Longer legs raise the body, and leave the feet on the floor.
        let ankle_height = |rig: &Arc<Rig>| -> Result<f32> {
            let Some(leg) = parts.legs.first() else { return Ok(0.0) };
            Ok((rig.placement() * Pose::new(rig, PoseOptions::default())?.model_transform(leg.chain.end)?)
                .translation
                .y)
        };
        let rig = lifted(ankle_height(rig)? - ankle_height(&lifted(0.0)?)?)?;

        let bones: Vec<_> = (0..rest.len())
            .filter(|&joint| bone_scales[joint] != 1.0)
            .filter_map(|joint| skeleton.parent(joint))
            .collect();
        for shape in &mut parts.shapes {
            shape.solid = shape.solid.widened(width);
            shape.position *=
                if shape.joint.is_some_and(|joint| bones.contains(&joint)) { limbs } else { 1.0 };
        }
        Ok(Self { setup: Setup::new(Some(&rig), parts)?, rig, bone_scales })
    }

    /// Copies the original's pose, with this body's bone lengths.
    pub fn copy_pose(&self, original: &Pose, pose: &mut Pose) -> Result<()> {
        let locals = original
            .local_transforms()
            .zip(&self.bone_scales)
            .map(|(local, &factor)| with_bone_scale(local, factor));
        pose.set_local_transforms(&locals.collect::<Vec<_>>())
    }
}
