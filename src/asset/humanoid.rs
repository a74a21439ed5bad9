//! A skeleton's humanoid table: which joint is which part of a human body, as a VRM file states it.

use crate::bytes::{Checked, Reader, Writer, ensure};

/// Pairs of a bone's name and its joint.
#[derive(Clone, Debug, Default)]
pub(crate) struct HumanoidTable(Vec<(String, usize)>);

impl FromIterator<(String, usize)> for HumanoidTable {
    fn from_iter<I: IntoIterator<Item = (String, usize)>>(bones: I) -> Self {
        Self(bones.into_iter().collect())
    }
}

impl HumanoidTable {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn bones(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.0.iter().map(|(bone, joint)| (&**bone, *joint))
    }

    pub(crate) fn write(&self, out: &mut Writer) {
        out.count(self.0.len());
        for (bone, joint) in &self.0 {
            out.text(bone).count(*joint);
        }
    }

    pub(crate) fn read(from: &mut Reader, joint_count: usize) -> Checked<Self> {
        let bones = from.records(|from| Ok((from.text()?.to_owned(), from.count()?)))?;
        ensure(bones.iter().all(|(_, joint)| *joint < joint_count), "it names a joint that the rig lacks")?;
        Ok(Self(bones))
    }
}
