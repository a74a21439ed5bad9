//! Channels and samplers, as keys on nodes.

use super::accessors::Accessors;
use super::document::{Animation, Document, item};
use crate::asset::{Interpolation, Keys};
use crate::error::{Error, Result};
use crate::import::limits::{Budget, Limit};
use crate::import::scene_graph::{Hierarchy, NodeClip, NodeUsage};
use crate::import::unreadable;
use glam::{Quat, Vec3, Vec4};
use gltf::animation::Interpolation as Kind;
use gltf::json::validation::Checked;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

pub(super) struct AnimationReader<'a> {
    pub(super) accessors: &'a Accessors<'a>,
    pub(super) hierarchy: &'a Hierarchy,
    /// Each node's blend shape slots.
    pub(super) slots: &'a [Range<usize>],
    pub(super) budget: &'a Budget,
}

impl AnimationReader<'_> {
    /// Marks in `usage` the nodes that have keys, and those that move. Animations of other scenes are left out.
    pub(super) fn read(&self, document: &Document, usage: &mut NodeUsage) -> Result<Vec<NodeClip>> {
        let is_hidden = usage.is_hidden.clone();
        let read = |(index, animation): (usize, &Animation)| {
            let mut take = NodeClip::new(animation.name.as_deref().unwrap_or_default(), index);
            match self.fill(&mut take, animation, document, usage) {
                Err(Error::MalformedClip { reason, .. }) => {
                    Err(Error::MalformedClip { clip: take.name, reason })
                }
                outcome => outcome.map(|()| take),
            }
        };
        let is_of_hidden_nodes = |animation: &Animation| {
            let mut nodes =
                animation.channels.iter().flat_map(|channel| channel.target.resolved(document)).peekable();
            nodes.peek().is_some() && nodes.all(|(node, _)| is_hidden.get(node) == Some(&true))
        };
        document
            .animations
            .iter()
            .enumerate()
            .filter(|(_, animation)| !is_of_hidden_nodes(animation))
            .map(read)
            .collect()
    }

    fn fill(
        &self,
        take: &mut NodeClip,
        animation: &Animation,
        document: &Document,
        usage: &mut NodeUsage,
    ) -> Result<()> {
        let mut shared_times = HashMap::<usize, Arc<[f64]>>::new();
        let targets = animation.channels.iter().flat_map(|channel| {
            channel.target.resolved(document).into_iter().map(move |(node, path)| (channel, node, path))
        });
        for (channel, node, path) in targets {
            let rest = item(&self.hierarchy.nodes, node, "node")?.rest;
            let sampler = item(&animation.samplers, channel.sampler, "sampler")?;
            let Checked::Valid(kind) = sampler.interpolation else {
                return Err(unreadable(format_args!(
                    "a sampler of '{}' has an unknown interpolation",
                    take.name
                )));
            };
            let times = match shared_times.entry(sampler.input.value()) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => {
                    let times = self.accessors.floats(sampler.input)?;
                    new.insert(times.into_iter().map(|[time]| f64::from(time)).collect()).clone()
                }
            };
            if times.is_empty() {
                continue;
            }
            take.times.extend([times[0], times[times.len() - 1]].into_iter().filter(|time| time.is_finite()));
            let (mut slots, mut path) = (self.slots[node].clone(), path);
            if let Some(Ok(target)) = path.strip_prefix("weights/").map(str::parse) {
                (slots, path) = (slots.nth(target).map_or(0..0, |slot| slot..slot + 1), "weights");
            }
            self.budget.spend(Limit::Keys, times.len() * if path == "weights" { slots.len() } else { 1 })?;
            let source = Sampler { times, kind, what: format!("the {path} of node {node}") };
            let moves = match path {
                "translation" | "scale" => {
                    let (tracks, rest) = match path {
                        "scale" => (&mut take.scales, rest.scale),
                        _ => (&mut take.translations, rest.translation),
                    };
                    let keys =
                        source.keys(&self.accessors.floats(sampler.output)?, 0, 1)?.map(Vec3::from_array);
                    let margin = 1e-5 * (1.0 + rest.abs().max_element());
                    let moves =
                        keys.is_animated(|value| value.abs_diff_eq(rest, margin), |rate| *rate == Vec3::ZERO);
                    tracks.insert(node, keys);
                    moves
                }
                "rotation" => {
                    let keys =
                        source.keys(&self.accessors.normalized(sampler.output)?, 0, 1)?.map(Quat::from_array);
                    let is_rest =
                        |value: &Quat| [*value, -*value].iter().any(|q| q.abs_diff_eq(rest.rotation, 1e-5));
                    let moves = keys.is_animated(is_rest, |&rate| Vec4::from(rate) == Vec4::ZERO);
                    take.rotations.insert(node, keys);
                    moves
                }
                "weights" => {
                    let values = self.accessors.normalized(sampler.output)?;
                    for slot in slots.clone() {
                        let keys = source.keys(&values, slot - slots.start, slots.len())?;
                        take.weights.insert(slot, keys.map(|[weight]| weight));
                    }
                    continue;
                }
                _ => continue,
            };
            usage.has_keys[node] = true;
            usage.moves[node] |= moves;
        }
        Ok(())
    }
}

struct Sampler {
    times: Arc<[f64]>,
    kind: Kind,
    what: String,
}

impl Sampler {
    /// One of `columns` interleaved channels. A cubic key is a row of tangents in, of values, and of tangents out.
    fn keys<T: Copy>(&self, output: &[T], column: usize, columns: usize) -> Result<Keys<T>> {
        let (times, rows_per_key) = (self.times.clone(), if self.kind == Kind::CubicSpline { 3 } else { 1 });
        let needed = times.len() * rows_per_key * columns;
        if output.len() != needed {
            let reason = format!("{} has {} values where {needed} are needed", self.what, output.len());
            return Err(Error::MalformedClip { clip: String::new(), reason });
        }
        let row = |row: usize| {
            output.chunks_exact(rows_per_key * columns).map(move |key| key[row * columns + column])
        };
        Ok(match self.kind {
            Kind::Linear => Keys::new(times, Vec::from_iter(row(0))),
            Kind::Step => Keys::new(times, Vec::from_iter(row(0))).with_interpolation(Interpolation::Step),
            Kind::CubicSpline => {
                Keys::cubic(times, Vec::from_iter(row(1)), Vec::from_iter(row(0).zip(row(2)).map(Into::into)))
            }
        })
    }
}
