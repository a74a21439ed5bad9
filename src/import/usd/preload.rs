//! Lets openusd open a scene's many layers in one go.
//!
//! It rebuilds its graph of all layers each time it opens a referenced one, which is quadratic. So a pass over the
//! scene may open only a few, and the others seem to be missing. The next pass starts by opening all that were
//! asked for, as the sublayers of one layer that no prim of the scene uses.

use std::collections::BTreeSet;

/// The name of the class prim in the session layer that references the preloaded layers.
pub(super) const PRIM: &str = "LissomPreload";
const LAYERS_PER_PASS: usize = 64;

/// Layers are given by their indices.
#[derive(Default)]
pub(super) struct Preload {
    /// Those that openusd may open.
    admitted: BTreeSet<usize>,
    deferred: BTreeSet<usize>,
    opened_in_pass: usize,
    is_needed: bool,
}

impl Preload {
    fn knows(&self, layer: usize) -> bool {
        self.admitted.contains(&layer) || self.deferred.contains(&layer)
    }

    /// Whether openusd may open a layer in this pass.
    pub(super) fn admits(&mut self, layer: usize) -> bool {
        if !self.knows(layer) {
            self.opened_in_pass += 1;
            if self.opened_in_pass <= LAYERS_PER_PASS { &mut self.admitted } else { &mut self.deferred }
                .insert(layer);
        }
        self.admitted.contains(&layer)
    }

    /// Whether this pass has left layers out.
    pub(super) fn is_incomplete(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// Starts a pass, and gives the layers to open first. Small scenes have none.
    pub(super) fn start_pass(&mut self) -> Vec<usize> {
        self.is_needed |= self.is_incomplete();
        self.admitted.append(&mut self.deferred);
        self.opened_in_pass = 0;
        self.admitted.iter().copied().filter(|_| self.is_needed).collect()
    }
}
