//! Reads the parts of a body from a VRM humanoid table.

use super::{Anatomy, Limb, Side};
use crate::asset::Skeleton;

impl Anatomy {
    /// `None` if the skeleton has no table.
    pub(super) fn from_table(skeleton: &Skeleton) -> Option<Self> {
        let bone = |name: &str| skeleton.humanoid_joint(name);
        let hips = bone("hips")?;
        let side = |side: &str| {
            let bone = |name: &str| bone(&format!("{side}{name}"));
            let finger = |finger: &str| {
                let thumb = ["Metacarpal", "Proximal", "Distal"];
                let parts = if finger == "Thumb" { thumb } else { ["Proximal", "Intermediate", "Distal"] };
                parts.iter().filter_map(|part| bone(&format!("{finger}{part}"))).collect()
            };
            Side {
                arm: Limb {
                    girdle: bone("Shoulder"),
                    joints: ["UpperArm", "LowerArm", "Hand"].map(bone),
                    toe: None,
                },
                second_wrist: None,
                fingers: ["Thumb", "Index", "Middle", "Ring", "Little"].map(finger),
                leg: Limb {
                    girdle: None,
                    joints: ["UpperLeg", "LowerLeg", "Foot"].map(bone),
                    toe: bone("Toes"),
                },
                eye: bone("Eye"),
            }
        };
        let spine: Vec<usize> = ["spine", "chest", "upperChest"].into_iter().filter_map(bone).collect();
        Some(Self {
            hips: Some([hips; 2]),
            chest: spine.last().copied(),
            spine,
            neck: Vec::from_iter(bone("neck")),
            head: bone("head"),
            jaw: bone("jaw"),
            sides: ["left", "right"].map(side),
            ..Self::default()
        })
    }
}
