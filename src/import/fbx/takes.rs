//! A take, as keys on nodes. ufbx evaluates it, and the keys are fitted to that.

use super::baking::FrameGrid;
use super::curves::{Curves, is_animated};
use super::fit::{Signal, Spline};
use super::nodes::{Local, Nodes};
use super::vector;
use crate::error::Result;
use crate::import::limits::{Budget, Limit};
use crate::import::scene::Request;
use crate::import::scene_graph::{NodeClip, NodeUsage};
use glam::{DQuat, DVec3};
use std::cell::OnceCell;
use std::sync::Arc;
use ufbx::{AnimCurve, InheritMode};

/// The allowed error of keys: absolute for a quaternion's components, and relative to a scale, a weight, or a
/// length of at least a metre.
const TOLERANCE: f64 = 2e-6;

pub(super) struct TakeReader<'a> {
    stack: &'a ufbx::AnimStack,
    curves: Curves<'a>,
    nodes: &'a Nodes<'a>,
    /// For each of FBX's nodes, the scale that its children inherit, if that is constant.
    constant_scales: Vec<Option<DVec3>>,
    budget: &'a Budget,
    /// A metre, in the scene's unit.
    metre: f64,
    sampling: Sampling,
    /// The times of linear keys, which all channels share.
    linear_times: OnceCell<Arc<[f64]>>,
}

/// Which curves become linear keys. The others are fitted with cubic keys.
enum Sampling {
    None,
    /// Those that are baked on these frames.
    Baked(FrameGrid),
    /// All, at this many keys a second.
    All(f64),
}

impl<'a> TakeReader<'a> {
    /// `None` for a take without keys.
    pub(super) fn new(
        scene: &ufbx::Scene,
        stack: &'a ufbx::AnimStack,
        nodes: &'a Nodes<'a>,
        request: &'a Request,
    ) -> Result<Option<Self>> {
        let Some(curves) = Curves::new(scene, stack) else { return Ok(None) };
        let (budget, options) = (&*request.files.budget, request.options);
        let sampling = match options.fbx_sample_rate {
            Some(rate) => Sampling::All(rate),
            None if options.fbx_exact_curves => Sampling::None,
            None => FrameGrid::detect(curves.animated.iter().copied(), scene.settings.frames_per_second)
                .map_or(Sampling::None, Sampling::Baked),
        };
        budget.spend(Limit::Keys, scene.nodes.len())?;
        let metre = 1.0 / options.metres_per_unit.unwrap_or(scene.settings.unit_meters);
        let (constant_scales, linear_times) = Default::default();
        let mut take = Self { stack, curves, nodes, constant_scales, budget, metre, sampling, linear_times };
        for node in &scene.nodes {
            let inherited = scale_source(node).map_or(Some(DVec3::ONE), |above| take.constant_scale(above));
            let is_constant = !take.curves.of_scale(node).into_iter().any(is_animated);
            let own = take.own(node, *take.curves.span.start()).scale;
            take.constant_scales.push(inherited.filter(|_| is_constant).map(|inherited| inherited * own));
        }
        Ok(Some(take))
    }

    /// Marks the nodes that have keys, and those that move.
    pub(super) fn mark(&self, usage: &mut NodeUsage) {
        for node in 0..self.nodes.len() {
            let source = self.nodes.source(node);
            let curves = self.curves.of_transform(source);
            let rest = self.nodes.hierarchy.nodes[node].matrix;
            let margin = 1e-5 * rest.to_cols_array().into_iter().map(f64::abs).fold(1.0, f64::max);
            usage.has_keys[node] |= !curves.is_empty();
            usage.moves[node] |= curves.into_iter().any(is_animated)
                || (self.nodes.is_helper(node) && self.scaling_ancestors(source).next().is_some())
                || !self.local(node, *self.curves.span.start()).matrix().abs_diff_eq(rest, margin);
        }
    }

    /// Every channel of every joint: what has no curve holds the value that this file gives it.
    pub(super) fn read(
        &self,
        index: usize,
        joints: &[usize],
        channels: &[&ufbx::BlendChannel],
    ) -> Result<NodeClip> {
        let mut take = NodeClip::new(&self.stack.element.name, index);
        take.times = vec![*self.curves.span.start(), *self.curves.span.end()];
        let narrow = |values: &[f64]| DVec3::from_slice(values).as_vec3();
        for &node in joints {
            let (source, (curves, cost)) = (self.nodes.source(node), self.joint_curves(node));
            let above =
                self.nodes.hierarchy.nodes[node].parent.map(|parent| self.nodes.hierarchy.world[parent]);
            let metre = self.metre / above.map_or(1.0, |above| above.x_axis.length().clamp(1e-6, 1e6));
            let signal = TransformSignal { take: self, node, metre, cost };
            let rotation = self.curves.of_rotation(source);
            let spins = matches!(&self.sampling, Sampling::Baked(grid) if grid.spins(&rotation));
            let is_linear = !spins && self.is_linear(&curves);
            let whole = if is_linear { self.sample(&signal, &curves) } else { self.fit(&signal, &curves) }?;
            // A node may have one channel baked and another keyed by hand.
            let is_baked = [self.curves.of_translation(source), rotation, self.curves.of_scale(source)]
                .map(|own| !is_linear && !spins && self.is_linear(&own));
            let baked = is_baked.contains(&true).then(|| self.sample(&signal, &curves)).transpose()?;
            let [translation, rotation, scale] =
                is_baked.map(|is_baked| baked.as_ref().filter(|_| is_baked).unwrap_or(&whole));
            take.translations.insert(node, translation.keys(0..3, narrow));
            take.rotations.insert(node, rotation.keys(3..7, |values| DQuat::from_slice(values).as_quat()));
            take.scales.insert(node, scale.keys(7..10, narrow));
        }
        for (slot, &channel) in channels.iter().enumerate() {
            let (curves, signal) = (self.curves.of_weight(channel), WeightSignal { take: self, channel });
            if !curves.is_empty() {
                let spline = if self.is_linear(&curves) {
                    self.sample(&signal, &curves)
                } else {
                    self.fit(&signal, &curves)
                }?;
                take.weights.insert(slot, spline.keys(0..1, |weight| weight[0] as f32));
            }
        }
        Ok(take)
    }

    /// About how many keys [`Self::read`] will count against the limit, found without sampling.
    pub(super) fn key_count(&self, joints: &[usize], channels: &[&ufbx::BlendChannel]) -> f64 {
        let count = |(curves, cost): (Vec<&AnimCurve>, usize)| {
            cost as f64
                * if self.is_linear(&curves) {
                    self.linear_key_count()
                } else {
                    self.curves.key_count(&curves)
                }
        };
        let weights = channels.iter().map(|channel| (self.curves.of_weight(channel), 1));
        let all = joints.iter().map(|&node| self.joint_curves(node)).chain(weights);
        all.filter(|(curves, _)| !curves.is_empty()).map(count).sum()
    }

    /// The curves that a joint depends on, and how many keys each of its samples counts as.
    fn joint_curves(&self, node: usize) -> (Vec<&'a AnimCurve>, usize) {
        let source = self.nodes.source(node);
        let ancestors: Vec<_> = self.scaling_ancestors(source).collect();
        let mut curves = self.curves.of_transform(source);
        curves.extend(ancestors.iter().flat_map(|above| self.curves.of_scale(above)));
        (curves, 3 + ancestors.len())
    }

    fn is_linear(&self, curves: &[&AnimCurve]) -> bool {
        match &self.sampling {
            Sampling::None => false,
            Sampling::Baked(grid) => grid.are_baked(curves),
            Sampling::All(_) => curves.iter().any(|curve| is_animated(curve)),
        }
    }

    fn linear_key_count(&self) -> f64 {
        let span = &self.curves.moving_span;
        match &self.sampling {
            Sampling::None => 0.0,
            Sampling::Baked(grid) => grid.time_count(span),
            Sampling::All(rate) => ((span.end() - span.start()) * rate).round().max(1.0) + 1.0,
        }
    }

    fn sample<const N: usize>(&self, signal: &impl Signal<N>, curves: &[&AnimCurve]) -> Result<Spline<N>> {
        let (span, count) = (&self.curves.moving_span, self.linear_key_count());
        self.budget.check(Limit::Keys, count as usize)?;
        let Sampling::Baked(grid) = &self.sampling else {
            let time = |key: u64| {
                (span.start() + (span.end() - span.start()) * key as f64 / (count - 1.0)).min(*span.end())
            };
            let times = self.linear_times.get_or_init(|| (0..count as u64).map(time).collect());
            return Spline::sample(signal, times.clone(), times);
        };
        let times = self.linear_times.get_or_init(|| grid.times(span).into());
        Spline::sample(signal, times.clone(), &grid.snap_to_keys(times, curves))
    }

    fn fit<const N: usize>(&self, signal: &impl Signal<N>, curves: &[&AnimCurve]) -> Result<Spline<N>> {
        self.budget.check(Limit::Keys, self.curves.key_count(curves) as usize)?;
        Spline::fit(signal, &self.curves.key_times(curves))
    }

    fn own(&self, node: &ufbx::Node, time: f64) -> Local {
        ufbx::evaluate_transform(&self.stack.anim, node, time).into()
    }

    fn local(&self, node: usize, time: f64) -> Local {
        let inherited_scale = |above: &ufbx::Node| {
            let mut scale = DVec3::ONE;
            for above in std::iter::successors(Some(above), |above| scale_source(above)) {
                if let Some(still) = self.constant_scale(above) {
                    return scale * still;
                }
                scale *= vector(ufbx::evaluate_transform(&self.stack.anim, above, time).scale);
            }
            scale
        };
        self.nodes.local(node, self.own(self.nodes.source(node), time), inherited_scale)
    }

    fn constant_scale(&self, node: &ufbx::Node) -> Option<DVec3> {
        self.constant_scales.get(node.element.typed_id as usize).copied().flatten()
    }

    /// The nodes whose changing scales a node has to compensate for.
    fn scaling_ancestors(&self, node: &'a ufbx::Node) -> impl Iterator<Item = &'a ufbx::Node> {
        let chain = |first: Option<&'a ufbx::Node>| std::iter::successors(first, |above| scale_source(above));
        let parent = node.parent.as_deref().filter(|_| node.inherit_mode != InheritMode::Normal);
        let wanted = scale_source(node).filter(|_| node.inherit_mode == InheritMode::IgnoreParentScale);
        [parent, wanted]
            .into_iter()
            .flat_map(move |first| chain(first).take_while(|above| self.constant_scale(above).is_none()))
    }
}

/// The ancestor whose scale a node inherits along its own axes.
fn scale_source(node: &ufbx::Node) -> Option<&ufbx::Node> {
    node.inherit_scale_node.as_deref().filter(|_| node.inherit_mode != InheritMode::Normal)
}

/// A node's translation, rotation and scale.
struct TransformSignal<'a> {
    take: &'a TakeReader<'a>,
    node: usize,
    /// In its parent's unit.
    metre: f64,
    /// How many keys a segment counts as against the limit, which bounds the work too.
    cost: usize,
}

impl Signal<10> for TransformSignal<'_> {
    fn at(&self, time: f64) -> [f64; 10] {
        let Local { translation: t, rotation: q, scale: s } = self.take.local(self.node, time);
        [t.x, t.y, t.z, q.x, q.y, q.z, q.w, s.x, s.y, s.z]
    }

    fn tolerance(&self, value: &[f64; 10]) -> [f64; 10] {
        let size =
            |part: &[f64], least: f64| TOLERANCE * DVec3::from_slice(part).abs().max_element().max(least);
        let (length, rotation, scale) = (size(&value[..3], self.metre), TOLERANCE, size(&value[7..], 0.01));
        [length, length, length, rotation, rotation, rotation, rotation, scale, scale, scale]
    }

    fn nearest_equivalent(&self, mut value: [f64; 10], previous: &[f64; 10]) -> [f64; 10] {
        if (3..7).map(|at| value[at] * previous[at]).sum::<f64>() < 0.0 {
            value[3..7].iter_mut().for_each(|component| *component = -*component);
        }
        value
    }

    fn count_keys(&self) -> Result<()> {
        self.take.budget.spend(Limit::Keys, self.cost)
    }
}

struct WeightSignal<'a> {
    take: &'a TakeReader<'a>,
    channel: &'a ufbx::BlendChannel,
}

impl Signal<1> for WeightSignal<'_> {
    fn at(&self, time: f64) -> [f64; 1] {
        [ufbx::evaluate_blend_weight(&self.take.stack.anim, self.channel, time)]
    }

    fn tolerance(&self, [weight]: &[f64; 1]) -> [f64; 1] {
        [TOLERANCE * weight.abs().max(1.0)]
    }

    fn count_keys(&self) -> Result<()> {
        self.take.budget.spend(Limit::Keys, 1)
    }
}
