//! What a system's last step has left.

use super::layout::SpringSystem;
use crate::constraints::post_solve::read_into;
use crate::error::Result;
use crate::kernel::prefetch;
use crate::math::LANES;
use crate::math::fields::{Fields, lane_struct};
use crate::math::spatial::{Similarity, Vector};
use crate::record::{Reader, Writer};

lane_struct! {
    /// A joint in character space, and its animated transform.
    pub(super) struct Head<L> {
        pub(super) position: Vector<L>,
        pub(super) local: Similarity<L>,
    }
}

lane_struct! {
    /// The end of its bone, in character space.
    pub(super) struct Tail<L> {
        pub(super) position: Vector<L>,
        /// In metres a step.
        pub(super) velocity: Vector<L>,
    }
}

/// The first field of each part of a joint's state. The bend is the turn that the spring adds, in the parent's space.
pub(super) const HEAD: usize = 0;
pub(super) const LOCAL: usize = HEAD + 3;
pub(super) const TAIL: usize = <Head as Fields<f32>>::COUNT;
pub(super) const BEND: usize = TAIL + <Tail as Fields<f32>>::COUNT;
pub(super) const FIELDS: usize = BEND + 4;

#[derive(Debug)]
pub(super) struct Past {
    /// The carriers' local transforms, and last the centre in character space.
    pub(super) carriers: Box<[Similarity]>,
    /// From `start` on, which is aligned: each field of all joints, row after row, and [`SpringSystem::stride`] apart.
    floats: Box<[f32]>,
    start: usize,
}

impl Past {
    pub(super) fn new(system: &SpringSystem) -> Self {
        let floats: Box<[f32]> = vec![0.0; FIELDS * system.stride + LANES].into();
        let start = floats.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LANES;
        Self { carriers: vec![Similarity::default(); system.carriers.len() + 1].into(), floats, start }
    }

    #[inline(always)]
    pub(super) fn parts(&mut self) -> (&mut [Similarity], &mut [f32]) {
        (&mut self.carriers, &mut self.floats[self.start..])
    }

    fn fields(&self, system: &SpringSystem) -> impl Iterator<Item = &[f32]> {
        self.floats[self.start..].chunks(system.stride).take(FIELDS).map(|field| &field[..system.joint_count])
    }

    #[inline]
    pub(super) fn prefetch(&self, system: &SpringSystem) {
        prefetch(&self.carriers[..]);
        self.fields(system).for_each(prefetch);
    }

    pub(super) fn write(&self, system: &SpringSystem, writer: &mut Writer) {
        self.carriers.iter().for_each(|carrier| writer.put(carrier));
        self.fields(system).flatten().for_each(|float| writer.put(float));
    }

    /// Values that are not finite need no check, because they make the system start again.
    pub(super) fn read(
        &mut self,
        system: &SpringSystem,
        reader: &mut Reader,
        is_dry_run: bool,
    ) -> Result<()> {
        let (carriers, floats) = self.parts();
        carriers.iter_mut().try_for_each(|place| read_into(place, (reader, is_dry_run), |_| true))?;
        let fields = floats.chunks_mut(system.stride).take(FIELDS);
        let mut floats = fields.flat_map(|field| &mut field[..system.joint_count]);
        floats.try_for_each(|place| read_into(place, (reader, is_dry_run), |_| true))
    }
}
