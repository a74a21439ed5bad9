//! What all rows of a step share: its inputs, the joints above the chains, and the colliders.

use super::collider::Collider;
use super::layout::SpringSystem;
use crate::math::fields::lane_struct;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Affine, Quaternion, Similarity, Vector};
use arrayvec::ArrayVec;
use glam::Vec3;

lane_struct! {
    /// One step of one character. A flag is 0 or 1.
    pub(super) struct Step<L> {
        /// Its moment, from 0 at the last step to 1 at the frame's pose.
        pub(super) share: L,
        /// Above zero, it changes no state, and is shown by this share.
        pub(super) trial: L,
        /// Above zero, it is the frame's last, and is written to the pose at this weight.
        pub(super) weight: L,
        /// The tails take on the velocity of the body.
        pub(super) is_joining: L,
        /// In metres a second.
        pub(super) wind: Vector<L>,
        /// Turns gravity.
        pub(super) has_tilt: L,
        pub(super) tilt: Quaternion<L>,
        /// Takes a point that stands still in the world from the last step's character space to this one's.
        pub(super) drift: Similarity<L>,
        /// The change from this drift to that one is not felt.
        pub(super) has_unfelt_change: L,
        pub(super) last_drift: Similarity<L>,
    }
}

lane_struct! {
    /// How the world has moved in a step.
    pub(super) struct Motion<L> {
        /// Where a point without inertia goes, and how much further one goes that has all its inertia.
        pub(super) carried: Affine<L>,
        pub(super) drift: Affine<L>,
        /// What a point gains in velocity, so as not to feel the change of the drift.
        pub(super) unfelt: Affine<L>,
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn to_affine<L: Real>(Similarity { translation, rotation, scale }: Similarity<L>) -> Affine<L> {
    let Quaternion { xyz: Vector { x, y, z }, w } = rotation;
    let twice = scale + scale;
    Affine {
        x: Vector::new(scale - (y * y + z * z) * twice, (x * y + w * z) * twice, (x * z - w * y) * twice),
        y: Vector::new((x * y - w * z) * twice, scale - (x * x + z * z) * twice, (y * z + w * x) * twice),
        z: Vector::new((x * z + w * y) * twice, (y * z - w * x) * twice, scale - (x * x + y * y) * twice),
        translation,
    }
}

#[inline(always)]
fn difference<L: Real>(a: Affine<L>, b: Affine<L>) -> Affine<L> {
    Affine { x: a.x - b.x, y: a.y - b.y, z: a.z - b.z, translation: a.translation - b.translation }
}

impl<L: Real> Step<L> {
    /// Whether any lane needs the last step's local transforms.
    #[inline(always)]
    pub(super) fn interpolates(&self) -> bool {
        (!self.share.equals(1.0)).any()
    }

    /// A local transform at this step's moment, from the last step's and the frame's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn between(&self, last: &Similarity<L>, now: Similarity<L>) -> Similarity<L> {
        let between = Similarity {
            translation: last.translation.lerp(now.translation, self.share),
            rotation: last.rotation.nlerp(now.rotation, self.share),
            scale: last.scale.lerp(now.scale, self.share),
        };
        now.when(self.share.equals(1.0), between)
    }

    /// `centres` are the system's centre in the last step and in this one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn motion(&self, centres: Option<[Similarity<L>; 2]>) -> Motion<L> {
        let (like, drift) = (self.share, to_affine(self.drift));
        let mut carried = Affine {
            x: Vector::splat(like, Vec3::X),
            y: Vector::splat(like, Vec3::Y),
            z: Vector::splat(like, Vec3::Z),
            translation: Vector::zero(like),
        };
        if let Some([last, now]) = centres {
            let (rotation, scale) = (last.rotation.conjugate(), last.scale.reciprocal());
            let translation = rotation.rotate(last.translation * -scale);
            carried = to_affine(now.child(&Similarity { translation, rotation, scale }));
        }
        let mut unfelt = drift;
        if self.has_unfelt_change.is_set().any() {
            unfelt = difference(to_affine(self.last_drift), drift);
        }
        Motion { carried, drift: difference(drift, carried), unfelt }
    }
}

/// A system's frames and colliders, in character space.
pub(super) struct Carriers<L, const FRAMES: usize, const COLLIDERS: usize> {
    pub(super) frames: ArrayVec<Similarity<L>, FRAMES>,
    pub(super) colliders: ArrayVec<Collider<L>, COLLIDERS>,
}

impl<L: Real, const FRAMES: usize, const COLLIDERS: usize> Carriers<L, FRAMES, COLLIDERS> {
    /// `local` gives a carrier's local transform, from its place among the carriers and its joint.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn place(
        &mut self,
        system: &SpringSystem,
        placement: Similarity<L>,
        mut local: impl FnMut(usize, usize) -> Similarity<L>,
    ) {
        self.frames.push(placement);
        for (at, &(joint, parent)) in system.carriers.iter().enumerate() {
            self.frames.push(self.frames[parent].child(&local(at, joint)));
        }
        for (frame, collider) in &system.colliders {
            let mut collider = collider.splat(placement.scale);
            if let Some(frame) = *frame {
                collider = collider.placed(&self.frames[frame]);
            }
            self.colliders.push(collider);
        }
    }
}
