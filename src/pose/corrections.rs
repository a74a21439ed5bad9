//! Remembers the animated transforms under a pose's corrections, so that solving again never compounds.

use crate::math::{JointGroup, LANES, Transform};
use glam::{Quat, Vec3};

/// A bit for each joint of a group.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    corrected: u16,
    /// Those of the corrected joints that a stack has corrected.
    by_stack: u16,
}

#[derive(Debug)]
pub(super) struct Corrections {
    /// By joint, in the order of a group's rows. Only those of corrected joints mean anything.
    animated: Box<[[f32; 10]]>,
    marks: Box<[Marks]>,
    /// A constraint stack is solving, so every write to the pose is its correction.
    pub(super) in_stack: bool,
}

impl Corrections {
    pub(super) fn new(joints: usize) -> Self {
        let marks = vec![Marks::default(); joints.div_ceil(LANES)].into();
        Self { animated: vec![[0.0; 10]; joints].into(), marks, in_stack: false }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self) {
        crate::kernel::prefetch(&self.marks[..]);
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.marks.iter().all(|marks| marks.corrected == 0)
    }

    /// The corrected joints, in rising order.
    #[inline]
    pub(super) fn joints(&self) -> impl Iterator<Item = usize> {
        let groups = self.marks.iter().enumerate();
        groups.flat_map(|(group, marks)| {
            JointGroup::lanes(marks.corrected).map(move |lane| group * LANES + lane)
        })
    }

    /// To be called before a joint is corrected, with its group.
    #[inline(always)]
    pub(super) fn note(&mut self, joint: usize, group: &JointGroup) {
        let (marks, bit) = (&mut self.marks[joint / LANES], 1 << (joint % LANES));
        // A stack treats an earlier standalone solver's correction as part of the animation.
        if if self.in_stack { marks.by_stack } else { marks.corrected } & bit == 0 {
            marks.corrected |= bit;
            marks.by_stack |= if self.in_stack { bit } else { 0 };
            for (value, row) in self.animated[joint].iter_mut().zip(&group.rows) {
                *value = row[joint % LANES];
            }
        }
    }

    #[inline(always)]
    pub(super) fn animated(&self, joint: usize) -> Option<Transform> {
        if self.marks[joint / LANES].corrected >> (joint % LANES) & 1 == 0 {
            return None;
        }
        let [x, y, z, i, j, k, w, scale @ ..] = self.animated[joint];
        Some(Transform {
            translation: Vec3::new(x, y, z),
            rotation: Quat::from_xyzw(i, j, k, w),
            scale: scale.into(),
        })
    }

    /// Makes a joint's present transform its animated one.
    pub(super) fn forget(&mut self, joint: usize) {
        let (marks, others) = (&mut self.marks[joint / LANES], !(1 << (joint % LANES)));
        *marks = Marks { corrected: marks.corrected & others, by_stack: marks.by_stack & others };
    }

    #[inline]
    pub(super) fn forget_all(&mut self) {
        self.marks.fill(Marks::default());
    }

    /// Puts back the animated transform of each joint that a stack has corrected.
    #[inline]
    pub(super) fn undo_stack(&mut self, local: &mut [JointGroup]) {
        for (index, (marks, group)) in self.marks.iter_mut().zip(local).enumerate() {
            for lane in JointGroup::lanes(marks.by_stack) {
                for (row, value) in group.rows.iter_mut().zip(self.animated[index * LANES + lane]) {
                    row[lane % LANES] = value;
                }
            }
            marks.corrected &= !std::mem::take(&mut marks.by_stack);
        }
    }
}
