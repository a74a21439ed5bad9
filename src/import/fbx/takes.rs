//! A take, as keys on nodes. ufbx evaluates it, and the keys are fitted to that.

use super::curves::{Curves, is_animated};
use super::fit::{Signal, Spline};
use super::nodes::{Local, Nodes};
use super::vector;
use crate::error::Result;
use crate::import::limits::{Budget, Limit};
use crate::import::scene::Request;
use crate::import::scene_graph::{NodeClip, NodeUsage};
use glam::{DQuat, DVec3};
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
    sample_rate: Option<f64>,
}

impl<'a> TakeReader<'a> {
    /// `None` for a take without keys.
    pub(super) fn new(
        scene: &ufbx::Scene,
        stack: &'a ufbx::AnimStack,
        nodes: &'a Nodes<'a>,
        request: &'a Request,
    ) -> Result<Option<Self>> {
        let Some(curves) = Curves::new(stack) else { return Ok(None) };
        let (budget, sample_rate) = (&*request.files.budget, request.options.fbx_sample_rate);
        budget.spend(Limit::Keys, scene.nodes.len())?;
        let metre = 1.0 / scene.settings.unit_meters;
        let mut take = Self { stack, curves, nodes, constant_scales: Vec::new(), budget, metre, sample_rate };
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
            let source = self.nodes.source(node);
            let ancestors: Vec<_> = self.scaling_ancestors(source).collect();
            let mut curves = self.curves.of_transform(source);
            curves.extend(ancestors.iter().flat_map(|above| self.curves.of_scale(above)));
            let above =
                self.nodes.hierarchy.nodes[node].parent.map(|parent| self.nodes.hierarchy.world[parent]);
            let metre = self.metre / above.map_or(1.0, |above| above.x_axis.length().clamp(1e-6, 1e6));
            let spline =
                self.fit(&TransformSignal { take: self, node, metre, cost: 3 + ancestors.len() }, &curves)?;
            take.translations.insert(node, spline.keys(0..3, narrow));
            take.rotations.insert(node, spline.keys(3..7, |values| DQuat::from_slice(values).as_quat()));
            take.scales.insert(node, spline.keys(7..10, narrow));
        }
        for (slot, &channel) in channels.iter().enumerate() {
            let curves = self.curves.of_weight(channel);
            if !curves.is_empty() {
                let spline = self.fit(&WeightSignal { take: self, channel }, &curves)?;
                take.weights.insert(slot, spline.keys(0..1, |weight| weight[0] as f32));
            }
        }
        Ok(take)
    }

    fn fit<const N: usize>(&self, signal: &impl Signal<N>, curves: &[&AnimCurve]) -> Result<Spline<N>> {
        match self.sample_rate.filter(|_| curves.iter().any(|curve| is_animated(curve))) {
            Some(rate) => Spline::sample(signal, &self.curves.span, rate),
            None => Spline::fit(signal, &self.curves.key_times(curves)),
        }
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
