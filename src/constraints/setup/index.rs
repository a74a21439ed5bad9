use crate::constraints::Name;
use crate::error::{Error, Result};
use crate::sort;

/// Maps names to indices in a list.
#[derive(Debug, Default)]
pub(crate) struct Index(Vec<(Name, u32)>);

impl Index {
    /// Rejects a name that is empty, repeated, or contains a NUL.
    pub(super) fn of<'a>(kind: &str, names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut named: Vec<_> = names.zip(0..).map(|(name, at)| (Name::new(name), at, name)).collect();
        sort::by(&mut named, Ord::cmp);
        if named.iter().any(|(.., name)| name.is_empty() || name.contains('\0')) {
            return Err(Error::InvalidSetup(format!("the name of a {kind} is empty or holds a NUL")));
        }
        if let Some([(.., name), _]) = named.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(Error::InvalidSetup(format!("there is more than one {kind} '{name}'")));
        }
        Ok(Self(named.into_iter().map(|(name, at, _)| (name, at)).collect()))
    }

    /// Adds aliases. Among equal names, the earliest wins.
    pub(crate) fn with_aliases<'a>(mut self, aliases: impl Iterator<Item = (&'a str, u32)>) -> Self {
        self.0.extend(aliases.map(|(alias, at)| (Name::new(alias), at)));
        sort::by_key(&mut self.0, |&(name, _)| name);
        self.0.dedup_by_key(|&mut (name, _)| name);
        self
    }

    pub(crate) fn find(&self, name: Name) -> Option<usize> {
        self.0.binary_search_by_key(&name, |&(name, _)| name).ok().map(|at| self.0[at].1 as usize)
    }
}
