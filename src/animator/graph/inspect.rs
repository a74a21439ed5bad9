//! Describes a compiled graph to tools.

use super::condition::Test;
use super::{Graph, StateChange};
use crate::animator::text::{self, Handover, Statement};
use crate::error::{Result, require_index};
use std::cmp::Ordering;

/// A transition by which a state can be left.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exit {
    /// The state that it enters, unless it returns.
    pub to: usize,
    /// Whether it enters the layer's previous state.
    pub returns: bool,
    /// How it blends to that state.
    pub handover: Handover,
    /// Its line in the graph's text.
    pub line: usize,
    /// It is taken when all the comparisons of any one alternative hold.
    pub alternatives: Vec<Vec<Comparison>>,
}

/// One test of a transition's condition. A bool or a trigger is compared as 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// `None` unless it compares a parameter with a number: it may test the state's own progress, a window or another
    /// layer's state, or compare two parameters.
    pub parameter: Option<usize>,
    /// The number that it compares with.
    pub threshold: f64,
    /// Whether it holds for a value that is less than the threshold, equal to it, and greater.
    passes: [bool; 3],
}

impl Comparison {
    fn of(graph: &Graph, &Test { subject, threshold, passes, .. }: &Test) -> Self {
        let is_plain =
            |&parameter: &usize| parameter < graph.parameters.len() && threshold.parameter.is_none();
        Self {
            parameter: subject.parameter().map(usize::from).filter(is_plain),
            threshold: threshold.number,
            passes,
        }
    }

    /// Whether it holds for a value.
    pub fn holds(&self, value: f64) -> bool {
        let [less, equal, greater] = self.passes;
        match value.partial_cmp(&self.threshold) {
            Some(Ordering::Less) => less,
            Some(Ordering::Equal) => equal,
            Some(Ordering::Greater) => greater,
            None => false,
        }
    }
}

impl Graph {
    /// The statements of its text, in order.
    pub fn statements(&self) -> Result<Vec<Statement>> {
        Ok(text::parse(&self.text)?.into_iter().map(|(_, statement)| statement).collect())
    }

    /// The transitions out of a state, its groups' and those from `any` included, in the order in which they are
    /// tried.
    pub fn exits(&self, state: usize) -> Result<Vec<Exit>> {
        require_index(state, self.states.len(), "state")?;
        let exit = |&index: &u16| {
            let transition = &self.transitions[usize::from(index)];
            let StateChange { to, handover, .. } = transition.change;
            let alternatives = transition.condition.alternatives.iter();
            let alternatives = alternatives
                .map(|tests| tests.iter().map(|test| Comparison::of(self, test)).collect())
                .collect();
            Exit { to: to.into(), returns: transition.returns, handover, line: transition.line, alternatives }
        };
        Ok(self.states[state].exits.iter().map(exit).collect())
    }
}
