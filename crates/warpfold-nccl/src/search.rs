//! Finds the keys at given positions of the whole sorted order, when each rank has sorted its shard.
//!
//! The search is over the codes of the keys, not over the items, so its rounds and bytes depend on the keys' width and never on their
//! number. In each round, all ranks count their keys before the same probes, and add up the counts.

use crate::Result;
use crate::call::{Call, MOST_TERMS, TERMS_PER_RANK};
use crate::keys::Codes;
use crate::message::{Pair, item};
use std::ops::Range;
use warpfold::{Backend, Buffer, Number, Queue, SortOrder};

/// About so many probes make a round. More would save few rounds, and these take 32 KiB.
const PROBES: usize = 4096;

/// However many positions there are, each gets enough probes to find four bits of its key.
const FEWEST_PROBES: usize = 15;

/// A search takes this many positions, or one for each rank.
pub(crate) const MOST_POSITIONS: usize = 1024;

const _: () =
    assert!(FEWEST_PROBES * MOST_POSITIONS <= MOST_TERMS && FEWEST_PROBES <= TERMS_PER_RANK);

/// This rank's sorted shard, and what all ranks know of the whole.
pub(crate) struct Sorted<B, K> {
    pub(crate) keys: Buffer<B, K>,
    pub(crate) total: usize,
    order: SortOrder,
    /// From that of the first key of all to past that of the last.
    codes: Range<u128>,
}

/// The keys that a position is known to be among.
struct Bracket {
    position: usize,
    codes: Range<u128>,
    /// How many keys of all ranks come before these.
    before: usize,
    /// Where they are in this rank's shard.
    own: Range<usize>,
}

/// The key at a position, and its equals.
pub(crate) struct Found<K> {
    pub(crate) key: K,
    /// How many of the equals of all ranks are before the position.
    pub(crate) ties_before: usize,
    /// Where this rank's equals are in its shard.
    pub(crate) own: Range<usize>,
}

impl Bracket {
    /// Up to `most` codes that cut it evenly, and none once it has only one.
    fn probes(&self, most: usize) -> Vec<u128> {
        let width = self.codes.end - self.codes.start;
        let parts = width.min(most as u128 + 1);
        (1..parts).map(|part| self.codes.start + width * part / parts).collect()
    }

    /// Takes in that `all` keys come before a `probe`, of which this rank has its `own`.
    fn narrow(&mut self, probe: u128, own: usize, all: usize) {
        if all <= self.position {
            (self.codes.start, self.own.start, self.before) = (probe, own, all);
        } else if probe < self.codes.end {
            (self.codes.end, self.own.end) = (probe, own);
        }
    }
}

impl<B: Backend> Call<'_, B> {
    /// The first step of a search. `sort` gives this rank's keys in that `order`, and anything else to keep.
    pub(crate) fn sort_shards<K: Number, R>(
        &mut self,
        order: SortOrder,
        sort: impl FnOnce(&Queue<B>) -> warpfold::Result<(Buffer<B, K>, R)>,
    ) -> Result<(Sorted<B, K>, R)> {
        let ((keys, kept), shards) = self.share(|queue| {
            let (keys, kept) = sort(queue)?;
            let ends = [item(queue, &keys, 0)?, item(queue, &keys, keys.len().saturating_sub(1))?];
            let len = keys.len();
            Ok(((keys, kept), Pair(len, ends)))
        })?;
        let codes = Codes::new(order);
        let ends = shards.iter().filter(|shard| { shard.0 } != 0).flat_map(|shard| shard.1);
        let ends = Vec::from_iter(ends.map(|key| codes.code(key)));
        let codes = ends
            .iter()
            .min()
            .zip(ends.iter().max())
            .map_or(0..0, |(&first, &last)| first..last + 1);
        Ok((Sorted { keys, total: shards.iter().map(|shard| shard.0).sum(), order, codes }, kept))
    }

    /// The `positions` must be below the total, and the same on every rank.
    pub(crate) fn search<K: Number>(
        &mut self,
        sorted: &Sorted<B, K>,
        positions: &[usize],
    ) -> Result<Vec<Found<K>>> {
        let (codes, most) =
            (Codes::new(sorted.order), FEWEST_PROBES.max(PROBES / positions.len().max(1)));
        let whole = |&position| Bracket {
            position,
            codes: sorted.codes.clone(),
            before: 0,
            own: 0..sorted.keys.len(),
        };
        let mut brackets = Vec::from_iter(positions.iter().map(whole));
        loop {
            let probes = brackets.iter().enumerate().flat_map(|(index, bracket)| {
                bracket.probes(most).into_iter().map(move |probe| (index, probe))
            });
            let probes = Vec::from_iter(probes);
            if probes.is_empty() {
                break;
            }
            let needles = Vec::from_iter(probes.iter().map(|&(_, probe)| codes.key(probe)));
            let [own, all] = self.add(needles.len(), |queue| {
                queue.download(&queue.lower_bound(
                    &sorted.keys,
                    &queue.upload(&needles)?,
                    sorted.order,
                )?)
            })?;
            for ((index, probe), (own, all)) in probes.into_iter().zip(own.into_iter().zip(all)) {
                brackets[index].narrow(probe, own as usize, all as usize);
            }
        }
        let found = |Bracket { position, codes: left, before, own }| Found {
            key: codes.key(left.start),
            ties_before: position - before,
            own,
        };
        Ok(brackets.into_iter().map(found).collect())
    }
}
