//! Structs whose fields are all lanes, and how they move between one character and a register of characters.

use super::LANES;
use super::real::{F32s, Real};
use fearless_simd::prelude::*;

/// One field of each character of a lane group.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct FieldRow(pub(crate) [f32; LANES]);

/// Reads and writes an `L` in a row.
pub(crate) trait Access<L>: Copy {
    fn load(self, row: &FieldRow) -> L;
    fn store(self, value: L, row: &mut FieldRow);
}

/// One character, by its lane.
#[derive(Clone, Copy)]
pub(crate) struct OneLane(pub(crate) usize);

impl Access<f32> for OneLane {
    #[inline(always)]
    fn load(self, row: &FieldRow) -> f32 {
        row.0[self.0 % LANES]
    }

    #[inline(always)]
    fn store(self, value: f32, row: &mut FieldRow) {
        row.0[self.0 % LANES] = value;
    }
}

/// As many characters as a register holds.
#[derive(Clone, Copy)]
pub(crate) struct AllLanes<S>(pub(crate) S);

impl<S: Simd> Access<F32s<S>> for AllLanes<S> {
    #[inline(always)]
    fn load(self, row: &FieldRow) -> F32s<S> {
        F32s(S::f32s::from_slice(self.0, &row.0[..S::f32s::LEN]))
    }

    #[inline(always)]
    fn store(self, value: F32s<S>, row: &mut FieldRow) {
        value.0.store_slice(&mut row.0[..S::f32s::LEN]);
    }
}

/// As many lanes as a register holds, from a multiple of that number on.
#[derive(Clone, Copy)]
pub(crate) struct SomeLanes<S>(pub(crate) S, pub(crate) usize);

impl<S: Simd> SomeLanes<S> {
    #[inline(always)]
    fn range(self) -> std::ops::Range<usize> {
        let first = self.1 & (LANES - S::f32s::LEN);
        first..first + S::f32s::LEN
    }
}

impl<S: Simd> Access<F32s<S>> for SomeLanes<S> {
    #[inline(always)]
    fn load(self, row: &FieldRow) -> F32s<S> {
        F32s(S::f32s::from_slice(self.0, &row.0[self.range()]))
    }

    #[inline(always)]
    fn store(self, value: F32s<S>, row: &mut FieldRow) {
        value.0.store_slice(&mut row.0[self.range()]);
    }
}

/// A closure can have an attribute only as a function's argument.
#[inline(always)]
pub(crate) fn inlined<F>(closure: F) -> F {
    closure
}

/// A lane, or a struct of such, seen as a list of lanes.
pub(crate) trait Fields<L>: Copy {
    const COUNT: usize;

    /// Calls `next` for each lane in turn. In SIMD code the closure must be `#[inline(always)]`.
    fn build(next: &mut impl FnMut() -> L) -> Self;
    fn visit(&self, each: &mut impl FnMut(L));

    #[inline(always)]
    fn filled(value: L) -> Self
    where
        L: Copy,
    {
        Self::build(&mut inlined(
            #[inline(always)]
            || value,
        ))
    }

    /// Reads it from the first [`Fields::COUNT`] rows.
    #[inline(always)]
    fn load(access: impl Access<L>, rows: &[FieldRow]) -> Self {
        let (rows, mut at) = (&rows[..Self::COUNT], 0);
        Self::build(&mut inlined(
            #[inline(always)]
            || {
                at += 1;
                access.load(&rows[at - 1])
            },
        ))
    }

    #[inline(always)]
    fn store(&self, access: impl Access<L>, rows: &mut [FieldRow]) {
        let (rows, mut at) = (&mut rows[..Self::COUNT], 0);
        self.visit(&mut inlined(
            #[inline(always)]
            |value| {
                access.store(value, &mut rows[at]);
                at += 1;
            },
        ));
    }
}

impl<L: Real> Fields<L> for L {
    const COUNT: usize = 1;

    #[inline(always)]
    fn build(next: &mut impl FnMut() -> L) -> L {
        next()
    }

    #[inline(always)]
    fn visit(&self, each: &mut impl FnMut(L)) {
        each(*self);
    }
}

/// Writes one character's struct to the start of a list.
#[inline(always)]
pub(crate) fn write_floats<A: Fields<f32>>(value: &A, floats: &mut [f32]) {
    let (floats, mut at) = (&mut floats[..A::COUNT], 0);
    value.visit(&mut inlined(
        #[inline(always)]
        |field| (floats[at], at) = (field, at + 1),
    ));
}

#[inline(always)]
pub(crate) fn read_floats<A: Fields<f32>>(floats: &[f32]) -> A {
    let (floats, mut at) = (&floats[..A::COUNT], 0);
    A::build(&mut inlined(
        #[inline(always)]
        || {
            at += 1;
            floats[at - 1]
        },
    ))
}

/// Whether every field of one character's struct is finite.
pub(crate) fn are_finite(fields: &impl Fields<f32>) -> bool {
    let mut is_finite = true;
    fields.visit(&mut |value| is_finite &= value.is_finite());
    is_finite
}

/// Reads a struct's fields in one loop, which is much quicker than serde's nested results.
pub(crate) struct FloatsVisitor<'a>(pub(crate) &'a mut [f32]);

impl<'de> serde::de::Visitor<'de> for FloatsVisitor<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} floats", self.0.len())
    }

    #[inline]
    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut floats: A) -> Result<(), A::Error> {
        for float in self.0 {
            *float = floats.next_element()?.ok_or_else(|| serde::de::Error::custom("a float is missing"))?;
        }
        Ok(())
    }
}

/// Declares a struct, generic over `L`, whose fields are `L` or other such structs. It gets [`Fields`] and
/// [`Choose`](super::real::Choose), and with `f32` the usual derives.
macro_rules! lane_struct {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident<L> {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $kind:ty),+ $(,)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
        // With the fields in order, copying them to a list of floats is a block copy.
        #[repr(C)]
        $visibility struct $name<L = f32> {
            $($(#[$field_attribute])* $field_visibility $field: $kind),+
        }

        impl<L: $crate::math::real::Real> $crate::math::fields::Fields<L> for $name<L> {
            const COUNT: usize = 0 $(+ <$kind as $crate::math::fields::Fields<L>>::COUNT)+;

            #[inline(always)]
            fn build(next: &mut impl FnMut() -> L) -> Self {
                Self { $($field: <$kind as $crate::math::fields::Fields<L>>::build(next)),+ }
            }

            #[inline(always)]
            fn visit(&self, each: &mut impl FnMut(L)) {
                $(<$kind as $crate::math::fields::Fields<L>>::visit(&self.$field, each);)+
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            #[inline]
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                let mut floats = [0.0; <$name as $crate::math::fields::Fields<f32>>::COUNT];
                deserializer.deserialize_tuple(floats.len(), $crate::math::fields::FloatsVisitor(&mut floats))?;
                Ok($crate::math::fields::read_floats(&floats))
            }
        }

        impl<L: $crate::math::real::Real> $crate::math::real::Choose<L> for $name<L> {
            #[inline(always)]
            fn when(self, mask: L::Mask, otherwise: Self) -> Self {
                Self { $($field: <$kind as $crate::math::real::Choose<L>>::when(self.$field, mask, otherwise.$field)),+ }
            }
        }
    };
}
pub(crate) use lane_struct;
