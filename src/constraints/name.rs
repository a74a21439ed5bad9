use crate::record::hash;
use serde::{Deserialize, Serialize};

/// A label, slot or socket name, held as a 64-bit hash so that goals own no memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(u64);

impl Name {
    /// The empty name.
    pub const NONE: Self = Self(0);

    /// The name with this text. Case counts.
    pub fn new(text: &str) -> Self {
        if text.is_empty() { Self::NONE } else { Self(hash(text.as_bytes()).max(1)) }
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}
