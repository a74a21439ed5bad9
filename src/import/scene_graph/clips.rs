//! Builds clips from keys on nodes.

use super::{Hierarchy, Joints};
use crate::asset::UniqueNames;
use crate::asset::conversion::frame;
use crate::asset::origin::ClipOrigin;
use crate::asset::{ClipBuilder, Keys, RigOptions};
use crate::error::Result;
use crate::import::limits::Limit;
use crate::import::scene::{Request, SourceClip};
use glam::{DMat4, Quat, Vec3};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A glTF animation or an FBX take. The keys are by node, and the weights by [`ShapeSlot`].
#[derive(Default)]
pub(in crate::import) struct NodeClip {
    pub(in crate::import) name: String,
    pub(in crate::import) translations: BTreeMap<usize, Keys<Vec3>>,
    pub(in crate::import) rotations: BTreeMap<usize, Keys<Quat>>,
    pub(in crate::import) scales: BTreeMap<usize, Keys<Vec3>>,
    pub(in crate::import) weights: BTreeMap<usize, Keys<f32>>,
    /// Curves that belong to no blend shape of the file.
    pub(in crate::import) curves: Vec<(String, Keys<f32>)>,
    /// Times that the clip's range must include, even if their keys are dropped.
    pub(in crate::import) times: Vec<f64>,
}

impl NodeClip {
    pub(in crate::import) fn new(name: &str, index: usize) -> Self {
        let name = if name.is_empty() { format!("clip_{index}") } else { name.replace('\0', "_") };
        Self { name, ..Self::default() }
    }
}

/// One blend shape of one mesh.
pub(in crate::import) struct ShapeSlot {
    pub(in crate::import) node: usize,
    pub(in crate::import) name: String,
    pub(in crate::import) default_weight: f32,
}

/// A curve name for each slot. Meshes share a name if they always agree on its weight; otherwise each
/// gets `node.name`.
pub(in crate::import) fn shape_names(
    slots: &[ShapeSlot],
    takes: &[NodeClip],
    hierarchy: &Hierarchy,
) -> Vec<String> {
    let mut same_name = HashMap::<&str, Vec<usize>>::new();
    slots.iter().enumerate().for_each(|(index, slot)| same_name.entry(&slot.name).or_default().push(index));
    let mut driven = vec![Vec::new(); slots.len()];
    for (index, take) in takes.iter().enumerate() {
        take.weights.iter().for_each(|(&slot, keys)| driven[slot].push((index, keys)));
    }
    same_name.retain(|_, all| {
        let weight = |slot: usize| (slots[slot].default_weight, &driven[slot]);
        all[1..].iter().all(|&slot| weight(slot) == weight(all[0]))
    });
    let (mut unique, mut shared) = (UniqueNames::default(), HashMap::new());
    let mut make_unique = |name: &str| {
        unique.make_unique(None, if name.is_empty() { "shape".into() } else { name.replace('\0', "_") })
    };
    (slots.iter())
        .map(|ShapeSlot { node, name, .. }| match same_name.contains_key(&**name) {
            true => shared.entry(name).or_insert_with(|| make_unique(name)).clone(),
            false => make_unique(&format!("{}.{name}", hierarchy.nodes[*node].name)),
        })
        .collect()
}

impl Joints<'_> {
    /// `rig_options` has the scene's unit and axes, `shape_names` names each slot, and `origin` has what is
    /// particular to the format.
    pub(in crate::import) fn clips(
        &self,
        takes: Vec<NodeClip>,
        shape_names: &[String],
        rig_options: &RigOptions,
        origin: &ClipOrigin,
        request: &Request,
    ) -> Result<Vec<SourceClip>> {
        let placement = frame(rig_options.up_axis, rig_options.metres_per_unit) * rig_options.node_transform;
        takes
            .into_iter()
            .map(|take| self.clip(take, shape_names, &placement, origin.clone(), request))
            .collect()
    }

    fn clip(
        &self,
        take: NodeClip,
        shape_names: &[String],
        placement: &DMat4,
        mut origin: ClipOrigin,
        request: &Request,
    ) -> Result<SourceClip> {
        let NodeClip { name, translations, rotations, scales, weights, curves, times } = take;
        // With their ancestors listed, the topmost joints of a clip are those of its skeleton.
        let mut listed = BTreeSet::new();
        for node in translations.keys().chain(rotations.keys()).chain(scales.keys()) {
            let mut joint = self.joints[*node];
            while let Some(new) = joint.filter(|&joint| listed.insert(joint)) {
                joint = self.parent(new);
            }
        }
        // A rig that lacks a locator gets its motion through the bones below it.
        for &joint in self.below_locators.iter().filter(|_| !request.needs_rig()) {
            let chain: Vec<usize> = std::iter::successors(Some(joint), |&joint| self.parent(joint)).collect();
            if chain.iter().any(|above| listed.contains(above)) {
                listed.extend(chain);
            }
        }
        let listed: Vec<usize> = listed.into_iter().collect();
        let (paths, above): (Vec<&str>, _) =
            (listed.iter().map(|&joint| &*self.paths[joint]).collect(), self.hierarchy.path(self.base));
        let bytes = paths.iter().map(|path| path.len() + size_of::<DMat4>()).sum::<usize>() + above.len();
        // Binding the clip allocates for every joint of the rig.
        request.files.budget.spend(Limit::UnpackedBytes, bytes + 128 * self.nodes.len())?;

        let mut builder = ClipBuilder::new(name, &paths);
        let place = |node: usize| listed.binary_search(&self.joints[node]?).ok();
        for (joint, keys) in translations.into_iter().filter_map(|(node, keys)| Some((place(node)?, keys))) {
            builder.translations(joint, keys);
        }
        for (joint, keys) in rotations.into_iter().filter_map(|(node, keys)| Some((place(node)?, keys))) {
            builder.rotations(joint, keys);
        }
        for (joint, keys) in scales.into_iter().filter_map(|(node, keys)| Some((place(node)?, keys))) {
            builder.scales(joint, keys);
        }
        let mut named = BTreeSet::new();
        for (slot, keys) in weights.into_iter().filter(|(slot, _)| named.insert(&shape_names[*slot])) {
            builder.curve(&shape_names[slot], keys);
        }
        for (name, keys) in curves {
            builder.curve(name, keys);
        }
        for time in times {
            builder.include_time(time);
        }
        for node in listed
            .iter()
            .map(|&joint| &self.hierarchy.nodes[self.nodes[joint]])
            .filter(|_| !request.needs_rig())
        {
            origin.parents.push(Some(
                node.parent.map_or(*placement, |parent| *placement * self.hierarchy.world[parent]),
            ));
            origin.rest_pose.push(Some(node.rest));
        }
        Ok(SourceClip { keys: builder, origin, above: Some(above) })
    }
}
