//! One sort for every list that is short or mostly in order already.
//!
//! The standard sorts are compiled anew for each type and each comparison, at 2 to 4 KB a copy.
//! This one sorts indices through a `dyn` comparison, so that the wasm file needs one copy.

use alloc::vec::Vec;
use core::cmp::Ordering;

/// A stable sort.
pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let swaps = swaps_to_sort(items.len(), &|a, b| compare(&items[a], &items[b]));
    for (place, source) in swaps.into_iter().enumerate() {
        items.swap(place, source);
    }
}

/// A stable sort.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

/// For each place in turn, where the item that belongs there is after the swaps before it.
#[inline(never)]
fn swaps_to_sort(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..len).all(|index| compare(index - 1, index).is_le()) {
        return Vec::new();
    }
    let mut sources: Vec<usize> = (0..len).collect();
    sources.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    for place in 0..len {
        // An item that stood in an earlier place was swapped to that place's source.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    #[test]
    fn gives_the_order_of_the_standard_stable_sort() {
        for len in 0..200_usize {
            let mut items: Vec<_> = (0..len).map(|at| ((at * at * 31 + len) % 17, at)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
