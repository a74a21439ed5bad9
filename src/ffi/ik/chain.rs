//! What solvers and goals have in common: chains, poles and outcomes.

use crate::Result;
use crate::ffi::arguments::{enum_from_c, enum_to_c};
use crate::ffi::*;
use crate::ik::{Chain, Method, Outcome, Pole};

/// The IK algorithm that moves a chain's end to a position.
#[repr(u32)]
pub enum ls_method {
    /// Translate for one joint, two-bone for three or with a middle joint given, otherwise FABRIK.
    LS_METHOD_AUTO = 0,
    /// Translates the chain's root joint, for example the pelvis.
    LS_METHOD_TRANSLATE = 1,
    /// Analytic: turns the root and the middle joint only.
    LS_METHOD_TWO_BONE = 2,
    /// Cyclic coordinate descent.
    LS_METHOD_CCD = 3,
    /// Forward and backward reaching inverse kinematics.
    LS_METHOD_FABRIK = 4,
    /// Full-body IK, as configured in the constraint stack's setup. All goals with this method are solved
    /// together, and only the end of each chain is used.
    LS_METHOD_FULL_BODY = 5,
}

const METHODS: [Method; 6] =
    [Method::Auto, Method::Translate, Method::TwoBone, Method::Ccd, Method::Fabrik, Method::FullBody];

/// An IK chain of at most 64 joints, and its solver settings. The _init function of the enclosing struct sets
/// its defaults.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_chain {
    /// The joint that carries the effector. It has no default.
    pub end: u32,
    /// The highest joint that moves. Default: the parent of mid for a position, and end for an aim.
    pub root: u32,
    /// The elbow or knee of a two-bone limb; other joints on the way keep their transforms. Default: the
    /// parent of end.
    pub mid: u32,
    /// An ls_method. Default: auto.
    pub method: u32,
    /// The most iterations of CCD or FABRIK, from 1 to 1,000. Default: 16.
    pub max_iterations: u32,
    /// Two-bone: soft IK. The fraction of its length, from 0 to 1, over which a limb slows down as it
    /// straightens.
    pub softness: f32,
    /// Two-bone: the largest stretch, as a multiple of the limb's length. Default: 1, no stretch.
    pub max_stretch: f32,
    /// Two-bone: the axis in the middle joint's space about which a positive turn bends a straight limb.
    /// Zero takes it from the rest pose. A hinge limit overrides it.
    pub bend_axis: ls_vec3,
}

impl From<Chain> for ls_chain {
    fn from(chain: Chain) -> Self {
        Self {
            end: chain.end as u32,
            root: joint_or_none(chain.root),
            mid: joint_or_none(chain.mid),
            method: enum_to_c(chain.method, &METHODS),
            max_iterations: chain.max_iterations,
            softness: chain.softness,
            max_stretch: chain.max_stretch,
            bend_axis: chain.bend_axis.into(),
        }
    }
}

impl ls_chain {
    pub(in crate::ffi) fn unset() -> Self {
        Chain::new(LS_NO_JOINT as usize).into()
    }

    #[inline(always)]
    pub(in crate::ffi) fn chain(&self) -> Result<Chain> {
        let joint = |joint: u32| (joint != LS_NO_JOINT).then_some(joint as usize);
        crate::error::require(self.end != LS_NO_JOINT, "a chain's end", "set to a joint")?;
        Ok(Chain {
            end: self.end as usize,
            root: joint(self.root),
            mid: joint(self.mid),
            method: enum_from_c(self.method, &METHODS, "a chain's method")?,
            max_iterations: self.max_iterations,
            softness: self.softness,
            max_stretch: self.max_stretch,
            bend_axis: self.bend_axis.into(),
        })
    }
}

/// How a pole vector is interpreted. An elbow or knee points at the pole; for an aim it gives the up
/// direction.
#[repr(u32)]
pub enum ls_pole_kind {
    /// A bent limb keeps its plane, and an aim does not roll.
    LS_POLE_NONE = 0,
    LS_POLE_POINT = 1,
    LS_POLE_DIRECTION = 2,
}

#[inline(always)]
pub(in crate::ffi) fn pole(kind: u32, vector: ls_vec3) -> Result<Option<Pole>> {
    let is_point = enum_from_c(kind, &[None, Some(true), Some(false)], "pole_kind")?;
    Ok(is_point
        .map(|is_point| if is_point { Pole::Point(vector.into()) } else { Pole::Direction(vector.into()) }))
}

/// How a solve ended.
#[repr(u32)]
pub enum ls_outcome {
    /// The effector is within the tolerance of the weighted target.
    LS_OUTCOME_REACHED = 0,
    /// A joint limit, a speed limit, an aim's limit or soft extension held it back.
    LS_OUTCOME_LIMITED = 1,
    /// The target is too far for the chain, or too near its root.
    LS_OUTCOME_UNREACHABLE = 2,
    /// The iterations ran out first.
    LS_OUTCOME_BUDGET_EXHAUSTED = 3,
    /// A bone or direction has zero length, or the chain's parent has zero scale on an axis.
    LS_OUTCOME_DEGENERATE = 4,
    /// A joint on the chain has non-uniform scale. The pose is unchanged.
    LS_OUTCOME_UNSUPPORTED_SCALE = 5,
}

pub(in crate::ffi) const OUTCOMES: [Outcome; 6] = {
    use Outcome::*;
    [Reached, Limited, Unreachable, BudgetExhausted, Degenerate, UnsupportedScale]
};
