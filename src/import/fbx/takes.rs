//! A take, as keys on nodes. ufbx evaluates it, and the keys are fitted to that.

use super::curves::{Curves, changes};
use super::fit::{Signal, Spline};
use super::nodes::{Local, Nodes};
use super::vector;
use crate::error::Result;
use crate::import::graph::{Roles, Take};
use crate::import::limits::{Budget, Limit};
use crate::import::scene::Request;
use glam::{DQuat, DVec3};
use ufbx::{AnimCurve, InheritMode};

/// The most that keys may be off: in a quaternion's components, and as a share of a scale, a weight, or a
/// length of at least a metre.
const TOLERANCE: f64 = 2e-6;

pub(super) struct TakeReader<'a> {
    stack: &'a ufbx::AnimStack,
    curves: Curves<'a>,
    nodes: &'a Nodes<'a>,
    /// For each of FBX's nodes, the scale that it hands down, unless that changes.
    still_scales: Vec<Option<DVec3>>,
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
        let mut take = Self { stack, curves, nodes, still_scales: Vec::new(), budget, metre, sample_rate };
        for node in &scene.nodes {
            let inherited = scale_source(node).map_or(Some(DVec3::ONE), |above| take.still_scale(above));
            let is_still = !take.curves.of_scale(node).into_iter().any(changes);
            let own = take.own(node, *take.curves.span.start()).scale;
            take.still_scales.push(inherited.filter(|_| is_still).map(|inherited| inherited * own));
        }
        Ok(Some(take))
    }

    /// Marks the nodes that have keys, and those that move.
    pub(super) fn mark(&self, roles: &mut Roles) {
        for node in 0..self.nodes.len() {
            let source = self.nodes.source(node);
            let curves = self.curves.of_transform(source);
            let rest = self.nodes.hierarchy.nodes[node].matrix;
            let margin = 1e-5 * rest.to_cols_array().into_iter().map(f64::abs).fold(1.0, f64::max);
            roles.has_keys[node] |= !curves.is_empty();
            roles.moves[node] |= curves.into_iter().any(changes)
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
    ) -> Result<Take> {
        let mut take = Take::new(&self.stack.element.name, index);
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
            let spline = self.fit(&Motion { take: self, node, metre, cost: 3 + ancestors.len() }, &curves)?;
            take.translations.insert(node, spline.keys(0..3, narrow));
            take.rotations.insert(node, spline.keys(3..7, |values| DQuat::from_slice(values).as_quat()));
            take.scales.insert(node, spline.keys(7..10, narrow));
        }
        for (slot, &channel) in channels.iter().enumerate() {
            let curves = self.curves.of_weight(channel);
            if !curves.is_empty() {
                let spline = self.fit(&Weight { take: self, channel }, &curves)?;
                take.weights.insert(slot, spline.keys(0..1, |weight| weight[0] as f32));
            }
        }
        Ok(take)
    }

    fn fit<const N: usize>(&self, signal: &impl Signal<N>, curves: &[&AnimCurve]) -> Result<Spline<N>> {
        match self.sample_rate.filter(|_| curves.iter().any(|curve| changes(curve))) {
            Some(rate) => Spline::sample(signal, &self.curves.span, rate),
            None => Spline::fit(signal, &self.curves.breaks(curves)),
        }
    }

    fn own(&self, node: &ufbx::Node, time: f64) -> Local {
        ufbx::evaluate_transform(&self.stack.anim, node, time).into()
    }

    fn local(&self, node: usize, time: f64) -> Local {
        let handed_down = |above: &ufbx::Node| {
            let mut scale = DVec3::ONE;
            for above in std::iter::successors(Some(above), |above| scale_source(above)) {
                if let Some(still) = self.still_scale(above) {
                    return scale * still;
                }
                scale *= vector(ufbx::evaluate_transform(&self.stack.anim, above, time).scale);
            }
            scale
        };
        self.nodes.local(node, self.own(self.nodes.source(node), time), handed_down)
    }

    fn still_scale(&self, node: &ufbx::Node) -> Option<DVec3> {
        self.still_scales.get(node.element.typed_id as usize).copied().flatten()
    }

    /// The nodes whose changing scales a node has to make up for.
    fn scaling_ancestors(&self, node: &'a ufbx::Node) -> impl Iterator<Item = &'a ufbx::Node> {
        let chain = |first: Option<&'a ufbx::Node>| std::iter::successors(first, |above| scale_source(above));
        let parent = node.parent.as_deref().filter(|_| node.inherit_mode != InheritMode::Normal);
        let wanted = scale_source(node).filter(|_| node.inherit_mode == InheritMode::IgnoreParentScale);
        [parent, wanted]
            .into_iter()
            .flat_map(move |first| chain(first).take_while(|above| self.still_scale(above).is_none()))
    }
}

/// The ancestor whose scale a node takes on along its own axes.
fn scale_source(node: &ufbx::Node) -> Option<&ufbx::Node> {
    node.inherit_scale_node.as_deref().filter(|_| node.inherit_mode != InheritMode::Normal)
}

/// A node's translation, rotation and scale.
struct Motion<'a> {
    take: &'a TakeReader<'a>,
    node: usize,
    /// In its parent's unit.
    metre: f64,
    /// The keys that a stretch counts as, which bounds the work too.
    cost: usize,
}

impl Signal<10> for Motion<'_> {
    fn at(&self, time: f64) -> [f64; 10] {
        let Local { translation: t, rotation: q, scale: s } = self.take.local(self.node, time);
        [t.x, t.y, t.z, q.x, q.y, q.z, q.w, s.x, s.y, s.z]
    }

    fn tolerance(&self, value: &[f64; 10]) -> [f64; 10] {
        let size =
            |part: &[f64], least: f64| TOLERANCE * DVec3::from_slice(part).abs().max_element().max(least);
        let (length, turn, scale) = (size(&value[..3], self.metre), TOLERANCE, size(&value[7..], 0.01));
        [length, length, length, turn, turn, turn, turn, scale, scale, scale]
    }

    fn continuing(&self, mut value: [f64; 10], previous: &[f64; 10]) -> [f64; 10] {
        if (3..7).map(|at| value[at] * previous[at]).sum::<f64>() < 0.0 {
            value[3..7].iter_mut().for_each(|component| *component = -*component);
        }
        value
    }

    fn charge(&self) -> Result<()> {
        self.take.budget.spend(Limit::Keys, self.cost)
    }
}

struct Weight<'a> {
    take: &'a TakeReader<'a>,
    channel: &'a ufbx::BlendChannel,
}

impl Signal<1> for Weight<'_> {
    fn at(&self, time: f64) -> [f64; 1] {
        [ufbx::evaluate_blend_weight(&self.take.stack.anim, self.channel, time)]
    }

    fn tolerance(&self, [weight]: &[f64; 1]) -> [f64; 1] {
        [TOLERANCE * weight.abs().max(1.0)]
    }

    fn charge(&self) -> Result<()> {
        self.take.budget.spend(Limit::Keys, 1)
    }
}
