//! Tells apart joints, meshes or clips of one name.

use std::collections::{HashMap, HashSet};

/// Generates names that are unique within a scope, by numbering the repeats.
#[derive(Default)]
pub(crate) struct UniqueNames {
    taken: HashSet<(Option<usize>, String)>,
    last_numbers: HashMap<(Option<usize>, String), usize>,
}

impl UniqueNames {
    pub(crate) fn make_unique(&mut self, scope: Option<usize>, name: String) -> String {
        let mut unique = name.clone();
        while !self.taken.insert((scope, unique.clone())) {
            let number = self.last_numbers.entry((scope, name.clone())).or_insert(1);
            *number += 1;
            unique = format!("{name}_{number}");
        }
        unique
    }
}
