//! Orders characters so that each comes after those that it reads. It allocates only to grow.

use std::ops::Range;

const UNSEEN: usize = usize::MAX;

#[derive(Clone, Debug)]
struct Node {
    /// Those of its edges that the search has yet to follow.
    edges: Range<usize>,
    /// Tarjan's discovery index and low-link.
    found: usize,
    lowest: usize,
    is_open: bool,
    /// The union-find parent: a node of the same group, nearer to the group's representative.
    leader: usize,
}

#[derive(Debug, Default)]
pub(super) struct Order {
    nodes: Vec<Node>,
    edges: Vec<usize>,
    path: Vec<usize>,
    open: Vec<usize>,
    /// The nodes in order. Those that read each other in a cycle are adjacent, lowest first.
    pub(super) sorted: Vec<usize>,
    /// Where each such run ends in `sorted`.
    pub(super) ends: Vec<usize>,
}

impl Order {
    pub(super) fn reserve(&mut self, nodes: usize, edges: usize) {
        self.clear();
        self.nodes.reserve(nodes);
        self.edges.reserve(edges);
        [&mut self.path, &mut self.open, &mut self.sorted, &mut self.ends]
            .into_iter()
            .for_each(|list| list.reserve(nodes));
    }

    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        [&mut self.edges, &mut self.sorted, &mut self.ends].into_iter().for_each(Vec::clear);
    }

    /// Adds the next node, with the nodes that it reads.
    pub(super) fn add(&mut self, reads: impl Iterator<Item = usize>) {
        let (start, leader) = (self.edges.len(), self.nodes.len());
        self.edges.extend(reads);
        self.nodes.push(Node {
            edges: start..self.edges.len(),
            found: UNSEEN,
            lowest: UNSEEN,
            is_open: false,
            leader,
        });
    }

    /// The lowest node that this one is linked to in any way.
    pub(super) fn group_of(&mut self, mut node: usize) -> usize {
        while self.nodes[node].leader != node {
            self.nodes[node].leader = self.nodes[self.nodes[node].leader].leader;
            node = self.nodes[node].leader;
        }
        node
    }

    /// Tarjan's strongly connected components, without recursion.
    pub(super) fn sort(&mut self) {
        let mut clock = 0;
        for first in 0..self.nodes.len() {
            self.path.extend((self.nodes[first].found == UNSEEN).then_some(first));
            while let Some(&at) = self.path.last() {
                let node = &mut self.nodes[at];
                if node.found == UNSEEN {
                    (node.found, node.lowest, node.is_open, clock) = (clock, clock, true, clock + 1);
                    self.open.push(at);
                }
                match node.edges.clone().next().map(|edge| self.edges[edge]) {
                    Some(next) if self.nodes[next].found == UNSEEN => self.path.push(next),
                    Some(next) => self.cross(at, next),
                    None => self.leave(at),
                }
            }
        }
    }

    fn cross(&mut self, from: usize, to: usize) {
        self.nodes[from].edges.start += 1;
        if self.nodes[to].is_open {
            self.nodes[from].lowest = self.nodes[from].lowest.min(self.nodes[to].lowest);
        }
        let (a, b) = (self.group_of(from), self.group_of(to));
        self.nodes[a.max(b)].leader = a.min(b);
    }

    fn leave(&mut self, at: usize) {
        self.path.pop();
        if self.nodes[at].lowest == self.nodes[at].found {
            let (start, first) =
                (self.sorted.len(), self.open.iter().rposition(|&open| open == at).unwrap_or(0));
            self.sorted.extend(self.open.drain(first..).inspect(|&node| self.nodes[node].is_open = false));
            self.sorted[start..].sort_unstable();
            self.ends.push(self.sorted.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readers_follow_what_they_read_and_a_cycle_stands_together() {
        let mut order = Order::default();
        let reads: [&[usize]; 7] = [&[3], &[], &[4, 6], &[2], &[3], &[1], &[]];
        reads.iter().for_each(|reads| order.add(reads.iter().copied()));
        order.sort();
        assert_eq!(order.sorted, [6, 2, 3, 4, 0, 1, 5]);
        assert_eq!(order.ends, [1, 4, 5, 6, 7]);
        assert_eq!([0, 1, 2, 3, 4, 5, 6].map(|node| order.group_of(node)), [0, 1, 0, 0, 0, 1, 0]);
    }
}
