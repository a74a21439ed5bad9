//! The float curves of many clips, matched by name.

use super::LayerMode;
use crate::asset::{Names, Rig};
use crate::error::{Error, Result};
use std::collections::HashSet;
use std::ffi::CStr;
use std::sync::Arc;

/// A value for each of a list of curve names. The rig's blend shapes come first, in their order.
#[derive(Clone, Debug)]
pub struct Curves {
    names: Arc<Names>,
    /// A curve's value in a clip that lacks it: its blend shape's default weight, or zero.
    defaults: Arc<[f32]>,
    values: Box<[f32]>,
    /// The values that the current layer's inputs replace.
    displaced: Box<[f32]>,
}

impl Curves {
    pub(crate) fn new<'a>(rig: &'a Rig, names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut seen = HashSet::new();
        let names: Vec<&str> =
            rig.blend_shape_names().chain(names).filter(|name| seen.insert(*name)).collect();
        let bad_name = |_| Error::InvalidArgument { what: "a curve's name", expected: "text without NUL" };
        let defaults = rig.default_blend_shape_weights().iter().copied().chain(std::iter::repeat(0.0));
        let values: Box<[f32]> = defaults.take(names.len()).collect();
        let names = Arc::new(Names::new(&names).map_err(bad_name)?);
        Ok(Self { names, defaults: (*values).into(), displaced: values.clone(), values })
    }

    /// The names, in the order of the values.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter()
    }

    /// The values.
    #[inline]
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The index of the curve with this name.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.place(name).ok_or_else(|| Error::NameNotFound { what: "curve", name: name.into() })
    }

    pub(crate) fn place(&self, name: &str) -> Option<usize> {
        self.names.find(name)
    }

    pub(crate) fn c_name(&self, curve: usize) -> Option<&CStr> {
        self.names.get_c(curve)
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// Takes the values of those curves that `other` has too.
    pub(crate) fn copy_named(&mut self, other: &Self) {
        for (value, name) in self.values.iter_mut().zip(self.names.iter()) {
            *value = other.place(name).map_or(*value, |curve| other.values[curve]);
        }
    }

    /// Starts from the defaults, for inputs whose weights add up to 1.
    pub(crate) fn start_blend(&mut self) {
        self.values.copy_from_slice(&self.defaults);
        self.displaced.copy_from_slice(&self.defaults);
    }

    /// Prepares for a layer whose input weights add up to `weight`. A masked layer covers only part of the
    /// character, so it leaves the curves that it lacks unchanged; any other override layer fades them to
    /// their defaults.
    pub(crate) fn start_layer(&mut self, mode: LayerMode, is_masked: bool, weight: f32) {
        if mode.is_additive() {
            self.displaced.fill(0.0);
        } else if is_masked {
            self.displaced.copy_from_slice(&self.values);
        } else {
            self.displaced.copy_from_slice(&self.defaults);
            for (value, default) in self.values.iter_mut().zip(&*self.defaults) {
                *value = default + (*value - default) * (1.0 - weight);
            }
        }
    }

    pub(crate) fn mix(&mut self, curve: usize, value: f32, weight: f32) {
        self.values[curve] += (value - self.displaced[curve]) * weight;
    }
}
