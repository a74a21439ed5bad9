//! The joints from a chain's root to its end, as the solvers work on them.
//!
//! Solvers work in chain space, that of the root's parent, so any scale or shear above the chain is harmless.
//! Within the chain, a uniform scale with any signs is a half turn times one signed number, and that number
//! commutes with every rotation.

use super::Range;
use super::state::{ClampSide, FlipMemory, LastSolve};
use crate::math::fields::Fields;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Similarity, Trs, Vector};
use arrayvec::ArrayVec;
use std::f32::consts::PI;

/// How fast a joint crosses to another side of its limit, in radians a second.
const FASTEST_CROSSING: f32 = 8.0;

#[derive(Clone, Copy)]
pub(crate) struct Link<L> {
    pub(crate) joint: usize,
    pub(crate) local: Trs<L>,
    /// In chain space.
    pub(crate) model: Similarity<L>,
    /// Its place in [`Links::limits`].
    limit: Option<u8>,
}

/// The limit of one link during a solve.
#[derive(Clone, Copy)]
pub(crate) struct LinkLimit<'a, L> {
    pub(crate) range: &'a Range,
    /// The part of the animation's excess over the limit that is still tolerated.
    slack: Quaternion<L>,
    /// The angles first asked of the joint in this solve, which the next one starts from. If it started from where
    /// this one's rounds end, it could flicker.
    pub(crate) side: ClampSide<L>,
    /// The angles last asked of it.
    latest: Option<ClampSide<L>>,
}

/// Room for a chain of up to `N` joints.
pub(crate) struct LinkStorage<'a, L, const N: usize> {
    pub(crate) links: ArrayVec<Link<L>, N>,
    pub(crate) limits: ArrayVec<LinkLimit<'a, L>, N>,
    /// For a limb whose root has a limit.
    pub(crate) flip: Option<FlipMemory<L>>,
}

impl<'a, L: Real, const N: usize> LinkStorage<'a, L, N> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { links: ArrayVec::new(), limits: ArrayVec::new(), flip: None }
    }

    /// Adds a joint below those that it has.
    #[inline(always)]
    pub(crate) fn push(&mut self, joint: usize, local: Trs<L>) {
        let model = placed(self.links.last(), &local);
        self.links.push(Link { joint, local, model, limit: None });
    }

    /// Gives the last joint a limit.
    #[inline(always)]
    pub(crate) fn limit_last(&mut self, range: &'a Range, side: ClampSide<L>) {
        if let Some(link) = self.links.last_mut() {
            link.limit = Some(self.limits.len() as u8);
            let slack = Quaternion::identity(side.is_known);
            self.limits.push(LinkLimit { range, slack, side, latest: None });
        }
    }

    /// `tolerance` is in chain space, and `seconds` have passed since the memories were last used.
    #[inline(always)]
    pub(crate) fn borrow(&mut self, tolerance: L, seconds: L) -> Links<'_, 'a, L> {
        let was_limited = tolerance.lt(tolerance);
        Links {
            links: &mut self.links,
            limits: &mut self.limits,
            flip: &mut self.flip,
            tolerance,
            seconds,
            was_limited,
        }
    }
}

#[inline(always)]
fn placed<L: Real>(parent: Option<&Link<L>>, local: &Trs<L>) -> Similarity<L> {
    let (local, _) = Similarity::of_parts(local.translation, local.rotation, local.scale);
    match parent {
        Some(parent) => parent.model.child(&local),
        None => local,
    }
}

pub(crate) struct Links<'s, 'a, L: Real> {
    pub(crate) links: &'s mut [Link<L>],
    limits: &'s mut [LinkLimit<'a, L>],
    pub(super) flip: &'s mut Option<FlipMemory<L>>,
    tolerance: L,
    pub(super) seconds: L,
    /// A limit has changed a rotation since this was last cleared.
    pub(super) was_limited: L::Mask,
}

impl<'a, L: Real> Links<'_, 'a, L> {
    #[inline(always)]
    pub(crate) fn end(&self) -> usize {
        self.links.len() - 1
    }

    #[inline(always)]
    pub(crate) fn position(&self, index: usize) -> Vector<L> {
        self.links[index].model.translation
    }

    #[inline(always)]
    pub(crate) fn frame(&self, index: usize) -> Quaternion<L> {
        self.links[index].model.rotation
    }

    /// Recomputes a link and all after it from their local transforms.
    #[inline(always)]
    pub(super) fn place_from(&mut self, first: usize) {
        self.seconds.outlined(
            #[inline(always)]
            || {
                for index in first..self.links.len() {
                    self.place(index);
                }
            },
        );
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn place(&mut self, index: usize) {
        self.links[index].model = placed(self.links[..index].last(), &self.links[index].local);
    }

    /// From the axes of a link's parent to those of chain space.
    #[inline(always)]
    pub(super) fn out_of_parent(&self, index: usize, direction: Vector<L>) -> Vector<L> {
        if index == 0 { direction } else { self.frame(index - 1).rotate(direction) }
    }

    #[inline(always)]
    pub(super) fn in_parent(&self, index: usize, direction: Vector<L>) -> Vector<L> {
        if index == 0 { direction } else { self.frame(index - 1).unrotate(direction) }
    }

    /// A vector of the end joint's space, in chain space. That joint's own scale may be uneven.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn end_vector(&self, vector: Vector<L>) -> Vector<L> {
        let Trs { rotation, scale, .. } = self.links[self.end()].local;
        let in_parent = rotation.rotate(vector.times(scale));
        match self.links[..self.end()].last() {
            Some(parent) => parent.model.vector(in_parent),
            None => in_parent,
        }
    }

    /// A point of the end joint's space, in chain space.
    #[inline(always)]
    pub(crate) fn effector(&self, offset: Option<Vector<L>>) -> Vector<L> {
        match offset {
            Some(offset) => self.position(self.end()) + self.end_vector(offset),
            None => self.position(self.end()),
        }
    }

    #[inline(always)]
    pub(crate) fn is_near(&self, a: Vector<L>, b: Vector<L>) -> L::Mask {
        (a - b).length_squared().le(self.tolerance * self.tolerance)
    }

    /// Turns a link by a rotation given in chain space. It and those after it must then be placed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn turn(&mut self, index: usize, turn: Quaternion<L>) {
        self.turn_in_parent(index, Quaternion::new(self.in_parent(index, turn.xyz), turn.w));
    }

    #[inline(always)]
    pub(super) fn turn_in_parent(&mut self, index: usize, turn: Quaternion<L>) {
        let rotation = &mut self.links[index].local.rotation;
        *rotation = (turn * *rotation).renormalized();
    }

    /// In the lanes of `mask`, turns a link so that `from` points along `to`, as far as its limit lets it. It
    /// places the link.
    #[inline(always)]
    pub(super) fn turn_towards(&mut self, index: usize, from: Vector<L>, to: Vector<L>, mask: L::Mask) {
        self.seconds.outlined(
            #[inline(always)]
            || {
                let (from, to, tie) = match self.hinge_axis(index) {
                    Some(axis) => (from.rejected_from(axis), to.rejected_from(axis), axis),
                    None => (from, to, Vector::zero(from.x)),
                };
                let before = self.links[index].local.rotation;
                self.turn(index, Quaternion::arc(from, to, tie));
                self.clamp_where(index, mask);
                let rotation = &mut self.links[index].local.rotation;
                *rotation = rotation.when(mask, before);
                self.place(index);
            },
        );
    }

    #[inline(always)]
    pub(super) fn range(&self, index: usize) -> Option<&'a Range> {
        Some(self.limits[usize::from(self.links[index].limit?)].range)
    }

    /// In chain space.
    #[inline(always)]
    pub(super) fn hinge_axis(&self, index: usize) -> Option<Vector<L>> {
        Some(self.out_of_parent(index, Vector::splat(self.seconds, self.range(index)?.hinge_axis?)))
    }

    /// Starts limiting the links whose bits are set. Where the animation itself is outside a limit, the limit
    /// gives way by what the weight leaves, so that a fading goal ends on the animation.
    #[inline(always)]
    pub(super) fn engage_limits(&mut self, turning: u64, weight: L) {
        if self.limits.is_empty() {
            return;
        }
        weight.outlined(
            #[inline(always)]
            || {
                for index in 0..self.links.len() {
                    let Some(limit) = self.links[index].limit.filter(|_| turning >> index & 1 == 1) else {
                        continue;
                    };
                    let (limit, animated) =
                        (&mut self.limits[usize::from(limit)], self.links[index].local.rotation);
                    let (allowed, is_outside) =
                        limit.range.clamp(animated, &mut ClampSide::filled(weight.all(0.0)));
                    limit.slack = Quaternion::identity(weight);
                    if is_outside.any() {
                        let excess = (allowed.conjugate() * animated).shortest().to_vector();
                        limit.slack =
                            Quaternion::from_vector(excess * (-weight + 1.0)).when(is_outside, limit.slack);
                        self.links[index].local.rotation = (allowed * limit.slack).when(is_outside, animated);
                        self.place_from(index);
                    }
                }
            },
        );
    }

    /// Brings a link within its limit, and says where that moved it.
    #[inline(always)]
    pub(super) fn clamp(&mut self, index: usize) -> L::Mask {
        self.clamp_where(index, !self.tolerance.lt(self.tolerance))
    }

    /// The first call for a link in a solve must be for all lanes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn clamp_where(&mut self, index: usize, mask: L::Mask) -> L::Mask {
        let link = &mut self.links[index];
        let Some(limit) = link.limit else { return mask & !mask };
        let limit = &mut self.limits[usize::from(limit)];
        let before = limit.latest.unwrap_or(limit.side);
        let mut side = before;
        let (allowed, is_moved) = limit.range.clamp(link.local.rotation * limit.slack.conjugate(), &mut side);
        if limit.latest.replace(side.when(mask, before)).is_none() {
            limit.side = side;
        }
        link.local.rotation = (allowed * limit.slack).when(is_moved & mask, link.local.rotation);
        self.was_limited = self.was_limited | is_moved & mask;
        is_moved & mask
    }

    /// Holds a link back where a limit would flip it: it turns at most twice as far as `free`, its rotation
    /// without that limit, has turned, and some more with time. It and those after it must then be placed.
    #[inline(always)]
    pub(super) fn prevent_flip(
        &mut self,
        index: usize,
        free: Quaternion<L>,
        weight: L,
        last: &mut LastSolve<L>,
    ) {
        weight.outlined(
            #[inline(always)]
            || {
                let wanted = self.links[index].local.rotation;
                let most = last.free.turn_to(free).length() * 2.0 + self.seconds * FASTEST_CROSSING;
                let mut way_back = wanted.turn_to(last.given);
                let is_known = weight.gt(0.0) & last.given.dot(last.given).gt(0.5);
                let lags = is_known & way_back.length().gt(most + 1e-4);
                if lags.any() {
                    let limit = self.links[index].limit.map(|limit| &self.limits[usize::from(limit)]);
                    let mut angles = way_back;
                    if let Some(LinkLimit { range, slack, .. }) = limit {
                        // A straight way between two allowed sets of angles stays within the limit.
                        angles = range.angles(wanted * slack.conjugate(), weight.all(0.0));
                        way_back = range.angles(last.given * slack.conjugate(), weight.all(0.0)) - angles;
                    }
                    // It has caught up by the time that the goal has faded.
                    let length = way_back.length().at_least(1e-12);
                    let lag =
                        way_back * ((length - most).at_most(weight * (4.0 * PI)).at_least(0.0) / length);
                    let given = match limit {
                        Some(LinkLimit { range, slack, .. }) => range.rotation(angles + lag) * *slack,
                        None => Quaternion::from_vector(lag) * wanted,
                    };
                    self.links[index].local.rotation = given.when(lags, wanted);
                }
                *last =
                    LastSolve { free, given: self.links[index].local.rotation }.when(weight.gt(0.0), *last);
            },
        );
    }
}
