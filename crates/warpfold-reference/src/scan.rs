//! Scans.

use rayon::prelude::*;

/// Items that one task scans in turn.
const CHUNK: usize = 1 << 14;

/// A scan, by its definition.
pub struct Scan<'a, A> {
    /// How many items there are.
    pub len: usize,
    /// The item at an index.
    pub item: &'a (dyn Fn(usize) -> A + Sync),
    /// Whether the item at an index, which is not 0, begins a new run.
    pub begins_run: &'a (dyn Fn(usize) -> bool + Sync),
    /// The operator.
    pub combine: &'a (dyn Fn(A, A) -> A + Sync),
    /// What each run begins with.
    pub initial: Option<A>,
}

impl<A: Copy + Send + Sync> Scan<'_, A> {
    fn join(&self, left: Option<A>, right: A) -> A {
        left.map_or(right, |left| (self.combine)(left, right))
    }

    /// Calls `each` with an index, the total of its run before that item, and the total through it.
    pub fn map<U: Send>(&self, each: impl Fn(usize, Option<A>, A) -> U + Sync) -> Vec<U> {
        let chunks = || {
            (0..self.len)
                .into_par_iter()
                .step_by(CHUNK)
                .map(|start| start..self.len.min(start + CHUNK))
        };
        let restarts = |index| index == 0 || (self.begins_run)(index);

        // Whether a run begins in the chunk, and the total of the last run's part of it.
        let tails: Vec<_> = chunks()
            .map(|chunk| {
                let head = chunk.clone().rev().find(|&index| restarts(index));
                let items = (head.unwrap_or(chunk.start)..chunk.end).map(self.item);
                (head.is_some(), items.reduce(self.combine).expect("no chunk is empty"))
            })
            .collect();
        let mut total = None;
        let mut carry = |(has_head, tail)| {
            total.replace(self.join(if has_head { self.initial } else { total }, tail))
        };
        let carried: Vec<_> = tails.into_iter().map(&mut carry).collect();

        let scan_chunk = |(chunk, mut total): (std::ops::Range<usize>, Option<A>)| {
            let each = &each;
            chunk.map(move |index| {
                let before = if restarts(index) { self.initial } else { total };
                each(index, before, *total.insert(self.join(before, (self.item)(index))))
            })
        };
        chunks().zip(carried).flat_map_iter(scan_chunk).collect()
    }

    /// The total through each item.
    pub fn inclusive(&self) -> Vec<A> {
        self.map(|_, _, through| through)
    }

    /// The total before each item. There must be an initial value.
    pub fn exclusive(&self) -> Vec<A> {
        self.map(|_, before, _| before.expect("an exclusive scan has an initial value"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_make_no_difference() {
        let (len, run) = (5 * CHUNK + 3, 2 * CHUNK + 7);
        let begins_run = |index: usize| index.is_multiple_of(run);
        let scan = Scan {
            len,
            item: &|_| 1,
            begins_run: &begins_run,
            combine: &|a, b| a + b,
            initial: Some(10),
        };
        assert!(scan.exclusive().into_iter().eq((0..len).map(|index| 10 + index % run)));
        assert!(
            Scan { initial: None, ..scan }
                .inclusive()
                .into_iter()
                .eq((0..len).map(|index| 1 + index % run))
        );
    }
}
