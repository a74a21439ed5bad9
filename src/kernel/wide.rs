//! A [`JointGroup`] in registers.

use crate::math::JointGroup;
use fearless_simd::{f32x8, prelude::*};

/// Like `std::array::from_fn`, which does not always inline.
macro_rules! each {
    ($index:ident in [$($value:literal),+] => $body:expr) => {
        [$({ let $index: usize = $value; $body }),+]
    };
}
pub(super) use each;

#[derive(Clone, Copy)]
pub(super) struct WideGroup<S: Simd> {
    pub(super) translation: [f32x8<S>; 3],
    pub(super) rotation: [f32x8<S>; 4],
    pub(super) scale: [f32x8<S>; 3],
}

impl<S: Simd> WideGroup<S> {
    #[inline(always)]
    pub(super) fn load(simd: S, group: &JointGroup) -> Self {
        Self {
            translation: each!(row in [0, 1, 2] => f32x8::load_array_ref(simd, &group.rows[row])),
            rotation: each!(row in [3, 4, 5, 6] => f32x8::load_array_ref(simd, &group.rows[row])),
            scale: each!(row in [7, 8, 9] => f32x8::load_array_ref(simd, &group.rows[row])),
        }
    }

    #[inline(always)]
    pub(super) fn store(&self, group: &mut JointGroup) {
        each!(axis in [0, 1, 2] => self.translation[axis].store_array(&mut group.rows[axis]));
        each!(axis in [0, 1, 2, 3] => self.rotation[axis].store_array(&mut group.rows[3 + axis]));
        each!(axis in [0, 1, 2] => self.scale[axis].store_array(&mut group.rows[7 + axis]));
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(a: &[f32x8<S>; 4], b: &[f32x8<S>; 4]) -> f32x8<S> {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

#[inline(always)]
pub(super) fn inverse_length<S: Simd>(simd: S, rotation: &[f32x8<S>; 4]) -> f32x8<S> {
    f32x8::splat(simd, 1.0) / dot(rotation, rotation).sqrt()
}
