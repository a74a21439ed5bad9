//! Finds the curves of a take that animate each element.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use ufbx::{AnimCurve, AnimProp, Element, ElementType, Extrapolation, ExtrapolationMode};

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
    /// All that change.
    pub(super) animated: Vec<&'a AnimCurve>,
    /// The take's own range, or else that of its keys.
    pub(super) span: RangeInclusive<f64>,
    /// The part of `span` outside which every curve holds its value.
    pub(super) moving_span: RangeInclusive<f64>,
}

impl<'a> Curves<'a> {
    /// `None` for a take without keys.
    pub(super) fn new(scene: &ufbx::Scene, stack: &'a ufbx::AnimStack) -> Option<Self> {
        let all = || stack.layers.iter().flat_map(|layer| &layer.anim_props);
        let mut properties = HashMap::<u32, Vec<_>>::new();
        all().for_each(|property| properties.entry(property.element.element_id).or_default().push(property));
        let weights =
            all().filter(|property| property.element.type_ == ElementType::AnimLayer).flat_map(curves_of);
        let ends = all().flat_map(curves_of).map(|curve| (curve.min_time, curve.max_time));
        let (first, last) = ends.reduce(|(first, last), (from, to)| (first.min(from), last.max(to)))?;
        let span = stated_range(scene, stack).unwrap_or(first..=last);
        let animated: Vec<_> = all().flat_map(curves_of).filter(|curve| is_animated(curve)).collect();
        let goes_on = |end: fn(&AnimCurve) -> &Extrapolation| {
            animated.iter().any(|curve| end(curve).mode != ExtrapolationMode::Constant)
        };
        let within = |time: f64| time.max(*span.start()).min(*span.end());
        let start = if goes_on(|curve| &curve.pre_extrapolation) { *span.start() } else { within(first) };
        let end = if goes_on(|curve| &curve.post_extrapolation) { *span.end() } else { within(last) };
        Some(Self { properties, weights: weights.collect(), animated, span, moving_span: start..=end })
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

    pub(super) fn of_translation(&self, node: &ufbx::Node) -> Vec<&'a AnimCurve> {
        self.of(&node.element, &["Lcl Translation"])
    }

    pub(super) fn of_rotation(&self, node: &ufbx::Node) -> Vec<&'a AnimCurve> {
        self.of(&node.element, &["Lcl Rotation"])
    }

    pub(super) fn of_scale(&self, node: &ufbx::Node) -> Vec<&'a AnimCurve> {
        self.of(&node.element, &["Lcl Scaling"])
    }

    pub(super) fn of_weight(&self, channel: &ufbx::BlendChannel) -> Vec<&'a AnimCurve> {
        self.of(&channel.element, &["DeformPercent"])
    }

    /// The take's ends, and the keys in between of those curves that change, with their repetitions.
    pub(super) fn key_times(&self, curves: &[&AnimCurve]) -> Vec<f64> {
        let mut times = vec![*self.span.start(), *self.span.end()];
        for curve in curves.iter().filter(|curve| is_animated(curve)) {
            let (cycles, length) = (self.cycles(curve), curve.max_time - curve.min_time);
            for cycle in *cycles.start() as i64..=*cycles.end() as i64 {
                let extrapolation =
                    if cycle < 0 { &curve.pre_extrapolation } else { &curve.post_extrapolation };
                let is_mirrored = extrapolation.mode == ExtrapolationMode::Mirror && cycle % 2 != 0;
                let keys = curve.keyframes.iter().map(|key| match is_mirrored {
                    true => curve.min_time + (curve.max_time - key.time),
                    false => key.time,
                });
                times.extend(
                    keys.map(|time| time + cycle as f64 * length).filter(|time| self.span.contains(time)),
                );
            }
        }
        times.sort_by(f64::total_cmp);
        // The end of one cycle and the start of the next differ by rounding.
        times.dedup_by(|later, earlier| *later - *earlier < 1e-11);
        times
    }

    /// About how many [`Self::key_times`] the busiest of the curves has, without listing them.
    pub(super) fn key_count(&self, curves: &[&AnimCurve]) -> f64 {
        let count = |curve: &&AnimCurve| {
            let (cycles, keys) = (self.cycles(curve), &curve.keyframes);
            let [before, until] =
                [self.span.start(), self.span.end()].map(|end| keys.partition_point(|key| key.time < *end));
            (until - before) as f64
                + (cycles.end() - cycles.start()).max(0.0) * keys.len().saturating_sub(1) as f64
        };
        curves.iter().filter(|curve| is_animated(curve)).map(count).fold(1.0, f64::max)
    }

    /// The repetitions of a curve's keys that overlap the take. Number 0 is the keys themselves.
    fn cycles(&self, curve: &AnimCurve) -> RangeInclusive<f64> {
        let length = curve.max_time - curve.min_time;
        let repeats = |extrapolation: &Extrapolation| match extrapolation.mode {
            ExtrapolationMode::Constant | ExtrapolationMode::Slope => 0.0,
            _ if length < 1e-9 => 0.0,
            _ if extrapolation.repeat_count < 0 => f64::INFINITY,
            _ => extrapolation.repeat_count.into(),
        };
        let (least, most) = (-repeats(&curve.pre_extrapolation), repeats(&curve.post_extrapolation));
        let cycle_at = |time: f64| ((time - curve.min_time) / length).floor().max(least).min(most);
        cycle_at(*self.span.start())..=cycle_at(*self.span.end())
    }
}

/// A take from 0 to 0 states no range, unless it is a pose among takes that do.
fn stated_range(scene: &ufbx::Scene, stack: &ufbx::AnimStack) -> Option<RangeInclusive<f64>> {
    let (start, end) = (stack.time_begin, stack.time_end);
    let is_pose_at_zero = || {
        stack.element.props.props.iter().any(|property| property.name == "LocalStop")
            && scene.anim_stacks.iter().any(|other| other.time_begin < other.time_end)
    };
    (start <= end && ((start, end) != (0.0, 0.0) || is_pose_at_zero())).then_some(start..=end)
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
