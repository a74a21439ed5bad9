//! Finds the curves of a take that animate each element.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use ufbx::{AnimCurve, AnimProp, Element, ElementType};

const TRANSFORM_PROPERTIES: [&str; 10] = [
    "Lcl Translation",
    "Lcl Rotation",
    "Lcl Scaling",
    "PreRotation",
    "PostRotation",
    "RotationOffset",
    "RotationPivot",
    "RotationOrder",
    "ScalingOffset",
    "ScalingPivot",
];

pub(super) fn is_scale(property: &AnimProp) -> bool {
    property.element.type_ == ElementType::Node && property.prop_name == "Lcl Scaling"
}

pub(super) struct Curves<'a> {
    /// By element id.
    properties: HashMap<u32, Vec<&'a AnimProp>>,
    /// The curves of the animation layers' weights, which affect every element.
    weights: Vec<&'a AnimCurve>,
    /// From the first key to the last, within the take's own range.
    pub(super) span: RangeInclusive<f64>,
}

impl<'a> Curves<'a> {
    /// `None` for a take without keys.
    pub(super) fn new(stack: &'a ufbx::AnimStack) -> Option<Self> {
        let all = || stack.layers.iter().flat_map(|layer| &layer.anim_props);
        let mut properties = HashMap::<u32, Vec<_>>::new();
        all().for_each(|property| properties.entry(property.element.element_id).or_default().push(property));
        let weights =
            all().filter(|property| property.element.type_ == ElementType::AnimLayer).flat_map(curves_of);
        let ends = all().flat_map(curves_of).map(|curve| (curve.min_time, curve.max_time));
        let (first, last) = ends.reduce(|(first, last), (from, to)| (first.min(from), last.max(to)))?;
        // Takes are often cut from one long set of curves.
        let (start, end) = (first.max(stack.time_begin), last.min(stack.time_end));
        Some(Self {
            properties,
            weights: weights.collect(),
            span: if start < end { start..=end } else { first..=last },
        })
    }

    /// The curves of the wanted properties, and of those that are connected to them.
    fn of(&self, element: &Element, wanted: &[&str]) -> Vec<&'a AnimCurve> {
        let own = wanted.iter().map(|&name| (element.element_id, name));
        let connections = element.connections_dst.iter().filter(|link| wanted.contains(&&*link.dst_prop));
        let sources = own.chain(connections.map(|link| (link.src.element_id, &*link.src_prop)));
        let properties = sources.flat_map(|(element, name)| {
            self.properties
                .get(&element)
                .into_iter()
                .flatten()
                .filter(move |property| property.prop_name == name)
        });
        let mut curves: Vec<_> = properties.copied().flat_map(curves_of).collect();
        if !curves.is_empty() {
            curves.extend(&self.weights);
        }
        curves
    }

    pub(super) fn of_transform(&self, node: &ufbx::Node) -> Vec<&'a AnimCurve> {
        self.of(&node.element, &TRANSFORM_PROPERTIES)
    }

    pub(super) fn of_scale(&self, node: &ufbx::Node) -> Vec<&'a AnimCurve> {
        self.of(&node.element, &["Lcl Scaling"])
    }

    pub(super) fn of_weight(&self, channel: &ufbx::BlendChannel) -> Vec<&'a AnimCurve> {
        self.of(&channel.element, &["DeformPercent"])
    }

    /// The take's ends, and the keys in between of those curves that change.
    pub(super) fn key_times(&self, curves: &[&AnimCurve]) -> Vec<f64> {
        let keys = curves.iter().filter(|curve| is_animated(curve)).flat_map(|curve| &curve.keyframes);
        let mut times: Vec<f64> = keys.map(|key| key.time).filter(|time| self.span.contains(time)).collect();
        times.extend([*self.span.start(), *self.span.end()]);
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }
}

fn curves_of(property: &AnimProp) -> impl Iterator<Item = &AnimCurve> {
    property
        .anim_value
        .curves
        .iter()
        .flatten()
        .map(|curve| &**curve)
        .filter(|curve| !curve.keyframes.is_empty())
}

/// Whether a curve changes by more than the noise that exporters leave in a constant one.
pub(super) fn is_animated(curve: &AnimCurve) -> bool {
    let noise = 3e-7 * curve.max_value.abs().max(1.0);
    let slopes = curve.keyframes.iter().flat_map(|key| [key.left.dy, key.right.dy]);
    curve.max_value - curve.min_value > noise || slopes.map(f64::from).any(|rise| rise.abs() > noise)
}
