//! Mixes the clips' curves as a list of operations mixes their poses.

use super::graph::Graph;
use crate::pose::Curves;
use crate::pose::ops::{Op, OpList};

pub(super) fn mix(graph: &Graph, list: OpList, out: &mut Curves) {
    out.start_blend();
    for (samples, layer) in list.inputs() {
        out.start_layer(layer.mode, layer.mask.is_some(), layer.weight);
        for (clip, time, share) in samples.iter().filter_map(Op::as_sample) {
            let played = &graph.clips[clip];
            played.clip.visit_curves(time, |curve, value| {
                out.mix(played.curves[curve], value, share * layer.weight)
            });
        }
    }
}
