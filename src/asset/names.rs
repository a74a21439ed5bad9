use crate::sort;
use std::ffi::CStr;

/// A list of distinct strings in one block, each readable from Rust and from C.
#[derive(Clone, Debug)]
pub(crate) struct Names {
    /// Each name, followed by a NUL.
    text: Box<str>,
    /// Where each NUL is.
    ends: Box<[usize]>,
    sorted: Box<[usize]>,
}

/// What keeps a list from being [`Names`], with the index of the name at fault.
#[derive(Debug)]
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
        let mut text = String::with_capacity(list.iter().map(|name| name.as_ref().len() + 1).sum());
        let mut ends = Vec::with_capacity(list.len());
        for (index, name) in list.iter().map(AsRef::as_ref).enumerate() {
            if name.is_empty() || name.contains('\0') {
                return Err(NameError::EmptyOrWithNul(index));
            }
            text.push_str(name);
            ends.push(text.len());
            text.push('\0');
        }
        let mut sorted: Vec<usize> = (0..list.len()).collect();
        sort::by_key(&mut sorted, |&index| list[index].as_ref());
        match sorted.array_windows().find(|&&[a, b]| list[a].as_ref() == list[b].as_ref()) {
            Some(&[_, repeated]) => Err(NameError::Repeated(repeated)),
            None => Ok(Self { text: text.into(), ends: ends.into(), sorted: sorted.into() }),
        }
    }

    /// The names at these distinct indices.
    pub(super) fn subset(&self, indices: &[usize]) -> Self {
        let list: Vec<&str> = indices.iter().filter_map(|&index| self.get(index)).collect();
        Self::new(&list).expect("the names have been checked")
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous] + 1)
    }

    pub(crate) fn get(&self, index: usize) -> Option<&str> {
        self.ends.get(index).map(|&end| &self.text[self.start(index)..end])
    }

    pub(crate) fn get_c(&self, index: usize) -> Option<&CStr> {
        let end = *self.ends.get(index)?;
        CStr::from_bytes_until_nul(&self.text.as_bytes()[self.start(index)..=end]).ok()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.ends.iter().enumerate().map(|(index, &end)| &self.text[self.start(index)..end])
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
