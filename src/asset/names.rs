use crate::sort;
use std::ffi::CStr;

/// A list of distinct strings in one block, each readable from Rust and from C.
#[derive(Clone, Debug)]
pub(crate) struct Names {
    /// Each name, followed by a NUL.
    text: String,
    starts: Vec<usize>,
    sorted: Vec<usize>,
}

/// What keeps a list from being [`Names`], with the index of the name at fault.
pub(crate) enum NameError {
    EmptyOrWithNul(usize),
    Repeated(usize),
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Names {
    pub(crate) fn new(list: &[impl AsRef<str>]) -> Result<Self, NameError> {
        let mut names = Self { text: String::new(), starts: vec![0], sorted: (0..list.len()).collect() };
        for (index, name) in list.iter().map(AsRef::as_ref).enumerate() {
            if name.is_empty() || name.contains('\0') {
                return Err(NameError::EmptyOrWithNul(index));
            }
            names.text.push_str(name);
            names.text.push('\0');
            names.starts.push(names.text.len());
        }
        sort::by_key(&mut names.sorted, |&index| list[index].as_ref());
        match names.sorted.windows(2).find(|pair| names.get(pair[0]) == names.get(pair[1])) {
            Some(pair) => Err(NameError::Repeated(pair[1])),
            None => Ok(names),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.sorted.len()
    }

    pub(crate) fn get(&self, index: usize) -> Option<&str> {
        (index < self.len()).then(|| &self.text[self.starts[index]..self.starts[index + 1] - 1])
    }

    pub(crate) fn get_c(&self, index: usize) -> Option<&CStr> {
        let start = *self.starts.get(index)?;
        CStr::from_bytes_until_nul(&self.text.as_bytes()[start..]).ok()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.starts.windows(2).map(|pair| &self.text[pair[0]..pair[1] - 1])
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let rank = self.sorted.binary_search_by_key(&Some(name), |&index| self.get(index)).ok()?;
        Some(self.sorted[rank])
    }
}

/// Up to `max` names in quotes, for a message.
pub(super) fn quoted_list(names: &[&str], max: usize) -> String {
    let more = if names.len() > max { " and others" } else { "" };
    format!("'{}'{more}", names[..names.len().min(max)].join("', '"))
}
