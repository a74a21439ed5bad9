//! Sorting with a small code size. The standard sorts compile to about 4 KB for each type and comparison that
//! they are given.

use std::cmp::Ordering;

/// The indices of a list, in stable order. This is the library's one copy of the standard stable sort.
#[inline(never)]
fn sorted_indices(count: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    indices.sort_by(|&a, &b| order(a, b));
    indices
}

/// Brings the item at `sources[at]` to `at`, by following each cycle of the permutation.
#[inline(never)]
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut at = start;
        while sources[at] != start {
            let source = std::mem::replace(&mut sources[at], at);
            swap(at, source);
            at = source;
        }
        sources[at] = at;
    }
}

/// A stable sort, which allocates unless the items are in order.
pub(crate) fn by<T>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering) {
    if !items.is_sorted_by(|a, b| order(a, b).is_le()) {
        let sources = sorted_indices(items.len(), &|a, b| order(&items[a], &items[b]));
        permute(sources, &mut |a, b| items.swap(a, b));
    }
}

/// As [`by`].
pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |a, b| key(a).cmp(&key(b)));
}

/// A stable insertion sort, which does not allocate. It is for short or nearly sorted lists.
pub(crate) fn insertion_by<T>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering) {
    for mut at in 1..items.len() {
        while at > 0 && order(&items[at], &items[at - 1]).is_lt() {
            items.swap(at, at - 1);
            at -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_agree_with_the_standard_stable_sort() {
        for count in 0..60u32 {
            let items: Vec<_> = (0..count).map(|at| ((at * 31 + count).pow(2) % 13, at)).collect();
            let [mut expected, mut many, mut few] = [(); 3].map(|()| items.clone());
            expected.sort_by_key(|item| item.0);
            by_key(&mut many, |item| item.0);
            insertion_by(&mut few, |a, b| a.0.cmp(&b.0));
            assert_eq!((&many, &few), (&expected, &expected));
        }
    }
}
