use super::humanoid::HumanoidTable;
use super::names::{NameError, Names};
use super::skeleton_origin::SkeletonOrigin;
use super::walk::Walk;
use crate::error::{Error, Result};
use crate::math::{JointGroup, LANES, Transform, affine};
use glam::{Affine3A, DMat4};
use std::sync::Arc;

/// How [`Skeleton::new`] treats its input.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SkeletonOptions {
    /// Refuse a joint whose direct parent is not listed, instead of hanging it from its nearest listed
    /// ancestor.
    pub strict_parents: bool,
}

/// A joint hierarchy with its rest and bind poses. Parents precede their children.
#[derive(Debug)]
pub struct Skeleton {
    pub(crate) paths: Arc<Names>,
    /// Each joint's parent plus one; zero for a root.
    parent_slots: Box<[u16]>,
    pub(crate) walk: Walk,
    rest: Box<[Transform]>,
    pub(crate) rest_groups: Box<[JointGroup]>,
    inverse_binds: Box<[DMat4]>,
    /// Only a skeleton from a source file has one.
    pub(crate) origin: Option<SkeletonOrigin>,
    pub(crate) humanoid: HumanoidTable,
}

impl Skeleton {
    /// The most joints that a skeleton can have.
    pub const MAX_JOINTS: usize = 65_535;

    /// Builds a skeleton from joint paths such as `Hips/Spine`, which give the hierarchy.
    ///
    /// `rest` is relative to each joint's parent and `bind` to the whole skeleton. Without `bind`, the
    /// rest pose is the bind pose.
    pub fn new(
        paths: &[impl AsRef<str>],
        rest: &[Transform],
        bind: Option<&[DMat4]>,
        options: SkeletonOptions,
    ) -> Result<Self> {
        Self::assemble(paths, rest, options, |paths, parents, rest| match bind {
            Some(bind) => invert_binds(paths, bind),
            None => invert_binds(paths, &bind_from_rest(parents, rest)),
        })
    }

    /// For a package, which has one inverse bind for each joint. They keep their bits.
    pub(crate) fn with_inverse_binds(paths: &[&str], rest: &[Transform], binds: Vec<DMat4>) -> Result<Self> {
        Self::assemble(paths, rest, SkeletonOptions::default(), |paths, _, _| {
            let is_valid = |bind: &DMat4| bind.as_mat4().is_finite() && affine::is_affine(bind);
            match paths.iter().zip(&binds).find(|(_, bind)| !is_valid(bind)) {
                Some((joint, _)) => Err(invalid(joint, "its inverse bind is not finite and affine")),
                None => Ok(binds.into()),
            }
        })
    }

    fn assemble(
        paths: &[impl AsRef<str>],
        rest: &[Transform],
        options: SkeletonOptions,
        inverse_binds: impl FnOnce(&Names, &[Option<u32>], &[Transform]) -> Result<Box<[DMat4]>>,
    ) -> Result<Self> {
        let paths = joint_names(paths)?;
        let parents = derive_parents(&paths, options)?;
        require_count(&paths, rest.len(), "rest transforms")?;
        let rest = (paths.iter().zip(rest))
            .map(|(joint, rest)| rest.checked("its rest transform").map_err(|cause| invalid(joint, cause)))
            .map(|rest| rest.map(Transform::flush_tiny_to_zero))
            .collect::<Result<Box<[_]>>>()?;
        let inverse_binds = inverse_binds(&paths, &parents, &rest)?;
        let rest_groups = JointGroup::from_transforms(&rest);
        let parent_slots: Box<[_]> =
            parents.iter().map(|parent| parent.map_or(0, |parent| parent as u16 + 1)).collect();
        let walk = Walk::new(&parent_slots);
        Ok(Self {
            paths: Arc::new(paths),
            parent_slots,
            walk,
            rest,
            rest_groups,
            inverse_binds,
            origin: None,
            humanoid: HumanoidTable::default(),
        })
    }

    /// The number of joints. A rig that has only blend shapes has none.
    #[inline]
    pub fn joint_count(&self) -> usize {
        self.parent_slots.len()
    }

    /// Every joint's path, in order.
    pub fn joint_paths(&self) -> impl ExactSizeIterator<Item = &str> {
        self.paths.iter()
    }

    /// The path of one joint, if there is such a joint.
    pub fn joint_path(&self, joint: usize) -> Option<&str> {
        self.paths.get(joint)
    }

    /// The last part of a joint's path, if there is such a joint.
    pub fn joint_name(&self, joint: usize) -> Option<&str> {
        self.paths.get(joint).map(leaf)
    }

    /// A joint's name if no other has it, and otherwise its path. For messages.
    pub(crate) fn short_name(&self, joint: usize) -> &str {
        short_name(&self.paths, joint)
    }

    /// A joint's parent; `None` for a root and for an index out of range.
    #[inline]
    pub fn parent(&self, joint: usize) -> Option<usize> {
        usize::from(*self.parent_slots.get(joint)?).checked_sub(1)
    }

    /// The joint with this path, or else the only one with this name, or else this humanoid bone.
    pub fn find_joint(&self, path_or_name: &str) -> Result<usize> {
        if let Some(joint) = self.paths.find(path_or_name) {
            return Ok(joint);
        }
        let mut named = self.paths.iter().enumerate().filter(|(_, path)| leaf(path) == path_or_name);
        match (named.next(), named.next()) {
            (Some((joint, _)), None) => Ok(joint),
            (Some((_, first)), Some((_, second))) => Err(Error::AmbiguousJoint {
                name: path_or_name.into(),
                first: first.into(),
                second: second.into(),
            }),
            (None, _) => (self.humanoid_joint(path_or_name))
                .ok_or_else(|| Error::NameNotFound { what: "joint", name: path_or_name.into() }),
        }
    }

    /// The humanoid bones that its file names, each with its joint. Only a VRM file has any.
    ///
    /// The names are those of VRM 1.0, such as `hips` and `leftUpperArm`, whatever the file's version.
    pub fn humanoid_bones(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.humanoid.bones()
    }

    /// The joint of one of [`Skeleton::humanoid_bones`].
    pub fn humanoid_joint(&self, bone: &str) -> Option<usize> {
        self.humanoid_bones().find(|(name, _)| *name == bone).map(|(_, joint)| joint)
    }

    /// Each joint's rest transform, relative to its parent.
    pub fn rest_pose(&self) -> &[Transform] {
        &self.rest
    }

    /// Each joint's transform from model space to its own space in the bind pose.
    pub fn inverse_binds(&self) -> &[DMat4] {
        &self.inverse_binds
    }

    /// Whether both have the same joint paths in the same order.
    #[inline]
    pub fn has_same_joints(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.paths, &other.paths) || self.paths == other.paths
    }

    #[inline]
    pub(crate) fn parent_slots(&self) -> &[u16] {
        &self.parent_slots
    }

    /// A joint, then its ancestors up to the root.
    #[inline]
    pub(crate) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(joint), |&joint| self.parent(joint))
    }

    /// What a clip gives where it has no keys.
    pub(crate) fn default_pose(&self, is_additive: bool) -> Arc<[JointGroup]> {
        let groups = &self.rest_groups;
        if is_additive { vec![JointGroup::IDENTITY; groups.len()].into() } else { groups[..].into() }
    }

    /// Fills `model` with each joint's model transform, without SIMD.
    pub(crate) fn model_pose(&self, local: &[JointGroup], model: &mut Vec<Affine3A>) {
        model.clear();
        for joint in 0..self.joint_count() {
            let parent = self.parent(joint).map_or(Affine3A::IDENTITY, |parent| model[parent]);
            model.push(affine::mul(&parent, &local[joint / LANES].get(joint % LANES).to_affine()));
        }
    }
}

pub(super) fn short_name(paths: &Names, joint: usize) -> &str {
    let path = paths.get(joint).unwrap_or_default();
    if paths.iter().filter(|other| leaf(other) == leaf(path)).count() == 1 { leaf(path) } else { path }
}

pub(super) fn leaf(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn invalid(joint: &str, cause: impl std::fmt::Display) -> Error {
    Error::InvalidSkeleton(format!("joint '{joint}': {cause}"))
}

fn joint_names(paths: &[impl AsRef<str>]) -> Result<Names> {
    if paths.len() > Skeleton::MAX_JOINTS {
        let (count, most) = (paths.len(), Skeleton::MAX_JOINTS);
        return Err(Error::InvalidSkeleton(format!("it has {count} joints; the most is {most}")));
    }
    Names::new(paths).map_err(|fault| match fault {
        NameError::Repeated(index) => Error::DuplicateJoint { joint: paths[index].as_ref().into() },
        NameError::EmptyOrWithNul(index) => {
            Error::InvalidSkeleton(format!("the path of joint {index} is empty or holds a NUL"))
        }
    })
}

fn derive_parents(paths: &Names, options: SkeletonOptions) -> Result<Box<[Option<u32>]>> {
    let parent_of = |(joint, path): (usize, &str)| {
        // A leading slash starts an absolute path and names no ancestor.
        for ancestor in path.rmatch_indices('/').map(|(at, _)| &path[..at]).filter(|above| !above.is_empty())
        {
            match paths.find(ancestor) {
                Some(parent) if parent < joint => return Ok(Some(parent as u32)),
                Some(_) => {
                    return Err(Error::ParentAfterChild { joint: path.into(), parent: ancestor.into() });
                }
                None if options.strict_parents => {
                    return Err(Error::MissingParent { joint: path.into(), parent: ancestor.into() });
                }
                None => {}
            }
        }
        Ok(None)
    };
    paths.iter().enumerate().map(parent_of).collect()
}

fn require_count(paths: &Names, found: usize, what: &'static str) -> Result<()> {
    let joints = paths.len();
    if found == joints {
        return Ok(());
    }
    let joint = paths.get(found.min(joints.saturating_sub(1))).unwrap_or_default().into();
    Err(Error::CountMismatch { what, joints, found, joint })
}

fn bind_from_rest(parents: &[Option<u32>], rest: &[Transform]) -> Vec<DMat4> {
    let mut bind: Vec<DMat4> = Vec::with_capacity(rest.len());
    for (parent, rest) in parents.iter().zip(rest) {
        let local = affine::widen(&rest.to_affine());
        bind.push(parent.map_or(local, |parent| bind[parent as usize] * local));
    }
    bind
}

fn invert_binds(paths: &Names, bind: &[DMat4]) -> Result<Box<[DMat4]>> {
    require_count(paths, bind.len(), "bind transforms")?;
    let invert = |(joint, bind): (&str, &DMat4)| {
        let inverse = affine::inverse(bind).ok_or_else(|| Error::SingularBind { joint: joint.into() })?;
        if affine::is_affine(bind) {
            Ok(inverse)
        } else {
            Err(invalid(joint, "its bind transform is not affine: is it transposed?"))
        }
    };
    paths.iter().zip(bind).map(invert).collect()
}
