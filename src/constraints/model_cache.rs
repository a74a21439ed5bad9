//! A cache of joint transforms in character space, computed on demand and kept until a goal moves them.

use crate::asset::Skeleton;
use crate::math::affine;
use crate::pose::Pose;
use glam::{Affine3A, Mat4};

pub(super) struct ModelCache<'a> {
    matrices: &'a mut [[f32; 16]],
    /// A bit for each joint. Where it is set, so are those of all the joint's ancestors.
    known: &'a mut [u64],
}

impl<'a> ModelCache<'a> {
    pub(super) fn words(joints: usize) -> usize {
        joints.div_ceil(64)
    }

    #[inline]
    pub(super) fn new(matrices: &'a mut [[f32; 16]], known: &'a mut [u64]) -> Self {
        let mut models = Self { matrices, known };
        models.forget_all();
        models
    }

    #[inline]
    fn is_known(&self, joint: usize) -> bool {
        self.known[joint / 64] >> (joint % 64) & 1 == 1
    }

    /// The space that a joint's local transform is in.
    #[inline]
    pub(super) fn parent_of(&mut self, pose: &Pose, joint: usize) -> Affine3A {
        let rig = pose.rig();
        rig.skeleton().parent(joint).map_or_else(|| rig.placement(), |parent| self.get(pose, parent))
    }

    pub(super) fn get(&mut self, pose: &Pose, joint: usize) -> Affine3A {
        let load = |matrix: &[f32; 16]| Affine3A::from_mat4(Mat4::from_cols_array(matrix));
        if self.is_known(joint) {
            return load(&self.matrices[joint]);
        }
        // On the way up, each uncached joint's slot temporarily stores the child to come back down to.
        let mut top = joint;
        let mut model = loop {
            match pose.rig().skeleton().parent(top) {
                None => break pose.rig().placement(),
                Some(parent) if self.is_known(parent) => break load(&self.matrices[parent]),
                Some(parent) => (self.matrices[parent][0], top) = (f32::from_bits(top as u32), parent),
            }
        };
        loop {
            let child = self.matrices[top][0].to_bits() as usize;
            model = affine::mul(&model, &pose.local(top).to_affine());
            self.matrices[top] = Mat4::from(model).to_cols_array();
            self.known[top / 64] |= 1 << (top % 64);
            if top == joint {
                return model;
            }
            top = child;
        }
    }

    /// Invalidates a joint that has moved, and its descendants.
    #[inline]
    pub(super) fn forget_from(&mut self, skeleton: &Skeleton, moved: usize) {
        if !self.is_known(moved) {
            return;
        }
        self.known[moved / 64] &= !(1 << (moved % 64));
        for word in moved / 64..self.known.len() {
            let mut left = self.known[word];
            while left != 0 {
                let bit = left.trailing_zeros() as usize;
                left &= left - 1;
                if skeleton.parent(64 * word + bit).is_some_and(|parent| !self.is_known(parent)) {
                    self.known[word] &= !(1 << bit);
                }
            }
        }
    }

    #[inline]
    pub(super) fn forget_all(&mut self) {
        match self.known {
            // Most rigs need one or two words, for which a call to `memset` would cost more than the rest of
            // this.
            [first, second] => (*first, *second) = (0, 0),
            [only] => *only = 0,
            _ => self.known.fill(0),
        }
    }
}
