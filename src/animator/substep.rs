//! Divides a tick at the moments where transitions are due, so that the next state gets the rest of its time.

use super::graph::Graph;
use super::graph::condition::TIME_EPSILON;
use super::layer::LayerState;
use super::{clock, timed_exit, transitions};

/// The most substeps in one tick. The last takes all the time that is left.
const MAX_SUBSTEPS: u32 = 64;

/// A part of a tick in which no layer changes state.
#[derive(Clone, Copy)]
pub(super) struct Substep {
    /// Its length, with the animator's rate applied. Never negative.
    pub(super) seconds: f64,
    /// Where it starts and ends, as shares of the tick.
    pub(super) span: [f64; 2],
    pub(super) is_first: bool,
    /// If not, the logic is due, or some layers have a request to take before the next substep.
    pub(super) is_last: bool,
}

/// Gives each layer the transition that it takes as a tick begins as its request. Returns whether any has one.
#[inline(always)]
pub(super) fn begin_tick(graph: &Graph, layers: &mut [LayerState], parameters: &[f64]) -> bool {
    let mut has_requests = false;
    for layer in layers {
        if let Some(&change) = transitions::chosen(graph, layer, parameters) {
            (layer.request, has_requests) = (Some(change), true);
        }
    }
    has_requests
}

/// The progress of one tick.
pub(super) struct Substeps {
    step: f64,
    left: f64,
    count: u32,
    /// A bit for each layer that has taken a transition.
    switched: u32,
}

impl Substeps {
    #[inline(always)]
    pub(super) fn new(step: f64) -> Self {
        Self { step, left: step.abs(), count: 0, switched: 0 }
    }

    /// Moves the layers to the next transition, or to the end of the tick.
    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        graph: &Graph,
        layers: &mut [LayerState],
        parameters: &[f64],
    ) -> Substep {
        let can_split = graph.features.timed_exits && self.count + 1 < MAX_SUBSTEPS;
        let split = if can_split { self.request_next(self.left, graph, layers, parameters) } else { None };
        self.move_by(split, graph, layers)
    }

    /// As [`Substeps::advance`], but it stops after `longest` seconds.
    pub(super) fn advance_at_most(
        &mut self,
        longest: f64,
        graph: &Graph,
        layers: &mut [LayerState],
        parameters: &[f64],
    ) -> Substep {
        if self.count + 1 >= MAX_SUBSTEPS {
            return self.move_by(None, graph, layers);
        }
        let stop = Some(longest.max(0.0)).filter(|&longest| longest < self.left - TIME_EPSILON);
        let split = self.request_next(stop.unwrap_or(self.left), graph, layers, parameters);
        self.move_by(split.or(stop), graph, layers)
    }

    /// The seconds that are left.
    pub(super) fn left(&self) -> f64 {
        self.left
    }

    /// A bit for each layer that has taken a transition, or `None` before the first substep.
    pub(super) fn switched(&self) -> Option<u32> {
        (self.count > 0).then_some(self.switched)
    }

    /// Without `split`, it takes all the time that is left.
    #[inline(always)]
    fn move_by(&mut self, split: Option<f64>, graph: &Graph, layers: &mut [LayerState]) -> Substep {
        let start = self.share_done();
        self.count += 1;
        let seconds = split.unwrap_or(self.left);
        clock::advance(graph, layers, seconds.copysign(self.step));
        self.left -= seconds;
        Substep {
            seconds,
            span: [start, split.map_or(1.0, |_| self.share_done())],
            is_first: self.count == 1,
            is_last: split.is_none(),
        }
    }

    #[inline(always)]
    pub(super) fn share_done(&self) -> f64 {
        if self.count == 0 { 0.0 } else { 1.0 - self.left / self.step.abs() }
    }

    /// Makes the earliest transitions within `reach` seconds their layers' requests, and returns the seconds until them.
    fn request_next(
        &mut self,
        reach: f64,
        graph: &Graph,
        layers: &mut [LayerState],
        parameters: &[f64],
    ) -> Option<f64> {
        let mut earliest = None;
        for index in 0..layers.len() {
            self.switched |= u32::from(layers[index].left.is_some()) << index;
            let inputs = (parameters, self.switched >> index & 1 == 0);
            let due = timed_exit::find(
                graph,
                layers,
                (&layers[index], layers[index].current()),
                inputs,
                reach.copysign(self.step),
            );
            let Some((seconds, change)) = due else { continue };
            if earliest.is_none_or(|earliest| seconds < earliest - TIME_EPSILON) {
                layers[..index].iter_mut().for_each(|layer| layer.request = None);
                earliest = Some(seconds);
            }
            if earliest.is_some_and(|earliest| seconds <= earliest + TIME_EPSILON) {
                layers[index].request = Some(change);
            }
        }
        earliest
    }
}
