//! Carries motion matching through a checkpoint, and into another graph.

use super::movement::Orders;
use super::{Matcher, Matching};
use crate::animator::graph::Graph;
use crate::animator::graph::match_states::MatchState;
use crate::error::Result;
use crate::record::{self, Reader, Writer};

impl Matcher {
    fn is_valid(&self, desc: &MatchState) -> bool {
        let are_finite = self.target.is_finite() && self.steering.is_finite() && self.history.is_valid();
        are_finite
            && self.response.is_finite()
            && (0.0..=2.0).contains(&self.share)
            && (0.0..=1.0).contains(&self.clearance)
            && self.schedule.is_valid()
            && self.searched.is_valid(desc)
    }
}

impl Matching {
    /// Takes over the host's movement, and the state of each match state that the old graph has too.
    pub(in crate::animator) fn carry(&mut self, graph: &Graph, before: &Self, old: &Graph) {
        self.orders.copy_from(&before.orders);
        for (matcher, desc) in self.matchers.iter_mut().zip(&graph.logic.match_states) {
            let is_same = |it: &MatchState| old.layers[it.layer].name == graph.layers[desc.layer].name;
            if let Some(place) = old.logic.match_states.iter().position(is_same) {
                // The last search was in the old database.
                *matcher = Matcher {
                    searched: before.matchers[place].searched.counts_only(),
                    ..before.matchers[place]
                };
            }
        }
    }

    /// The most bytes that [`Matching::write`] writes.
    pub(in crate::animator) fn largest_size(graph: &Graph) -> usize {
        let count = graph.logic.match_states.len();
        count.min(1) * Orders::largest_size() + count * record::largest_size::<Matcher>()
    }

    pub(in crate::animator) fn write(&self, writer: &mut Writer) {
        self.orders.write(writer);
        self.matchers.iter().for_each(|matcher| writer.put(matcher));
    }

    pub(in crate::animator) fn read(
        &mut self,
        graph: &Graph,
        reader: &mut Reader,
        is_dry_run: bool,
    ) -> Result<()> {
        self.orders.read(reader, is_dry_run)?;
        for (matcher, desc) in self.matchers.iter_mut().zip(&graph.logic.match_states) {
            let saved =
                Some(reader.take::<Matcher>()?).filter(|it| it.is_valid(desc)).ok_or(Reader::DAMAGED)?;
            if !is_dry_run {
                *matcher = saved;
            }
        }
        Ok(())
    }
}
