//! Runs of equal keys, which may cross any number of shards.
//!
//! Each rank finds the runs of its shard, and shares the two at its ends. A run then belongs to the rank where it ends, so a rank has at
//! most to mend its first run and to drop its last, and no buffer is copied.

use crate::fold::{fold, plus};
use crate::message::{item, name, opaque};
use crate::{Group, Result, Shard};
use bytemuck::{Pod, Zeroable};
use warpfold::{Backend, Buffer, Compiled, Input, Key, Number, Queue, Reducer, SumOf, kind};

/// The first key and the total of each run.
type Runs<B, K, V> = (Buffer<B, K>, Buffer<B, V>);

/// The ends of one shard.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Ends<K, V> {
    runs: usize,
    first_key: K,
    last_key: K,
    last_total: V,
}

/// What a rank does about the runs that cross shards.
struct Seams<K, V> {
    /// How many runs end in each shard.
    lens: Vec<usize>,
    /// The parts of this rank's first run that are in earlier shards, in order.
    earlier: Vec<(K, V)>,
}

impl<K: Key, V: Pod> Seams<K, V> {
    fn new(all: Vec<Ends<K, V>>, own: usize) -> Self {
        let mut seams =
            Self { lens: all.iter().map(|ends| ends.runs).collect(), earlier: Vec::new() };
        // The parts of the latest run so far, and the rank with the last of them.
        let (mut open, mut holder): (Vec<(K, V)>, _) = (Vec::new(), 0);
        for (rank, Ends { runs, first_key, last_key, last_total }) in all.into_iter().enumerate() {
            if runs == 0 {
                continue;
            }
            match open.last() {
                Some(&(key, _)) if key == first_key => seams.lens[holder] -= 1,
                _ => open.clear(),
            }
            if rank == own {
                seams.earlier.clone_from(&open);
            }
            if runs > 1 {
                open.clear();
            }
            open.push((last_key, last_total));
            holder = rank;
        }
        seams
    }
}

impl<B: Backend> Group<B> {
    /// This rank's part of [`Queue::select_unique`] of all shards: the first key of each run that ends in this shard.
    pub fn select_unique<K>(&mut self, keys: &impl Input<B, K>) -> Result<Shard<Buffer<B, K>>>
    where
        K: Key + Compiled<kind::SelectUnique, K>,
    {
        let unique = |queue: &Queue<B>| Ok((queue.select_unique(keys)?, queue.alloc::<u8>(0)?));
        let Shard { items: (items, _), offset, total } =
            self.runs(name!("select_unique"<K>), unique, |_| None)?;
        Ok(Shard { items, offset, total })
    }

    /// The same for [`Queue::select_unique_by_key`].
    pub fn select_unique_by_key<K, V: Pod>(
        &mut self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
    ) -> Result<Shard<Runs<B, K, V>>>
    where
        K: Key + Compiled<kind::SelectUniqueByKey, K, V>,
    {
        let unique = |queue: &Queue<B>| queue.select_unique_by_key(keys, values);
        self.runs(name!("select_unique_by_key"<K, V>), unique, |parts| parts.first().copied())
    }

    /// This rank's part of [`Queue::sum_by_key`] of all shards: the first key and the sum of each run that ends in this shard.
    pub fn sum_by_key<K, V: Number, S: SumOf<V>>(
        &mut self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
    ) -> Result<Shard<Runs<B, K, S>>>
    where
        K: Key + Compiled<kind::SumByKey, V, S>,
    {
        let sum = |queue: &Queue<B>| queue.sum_by_key(keys, values);
        self.runs(name!("sum_by_key"<K, V, S>), sum, |parts| fold(plus::<V, S>(), parts))
    }

    /// The same for [`Queue::reduce_by_key`]. The parts of a run that crosses shards are combined on the host, in order.
    pub fn reduce_by_key<K: Key, V: Pod, R>(
        &mut self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        reducer: R,
    ) -> Result<Shard<Runs<B, K, V>>>
    where
        R: Reducer<V> + Compiled<kind::ReduceByKey, K, V>,
    {
        let reduce = |queue: &Queue<B>| queue.reduce_by_key(keys, values, reducer);
        self.runs(name!("reduce_by_key" < K, V > "{}", opaque(&reducer)), reduce, |parts| {
            fold(reducer, parts)
        })
    }

    /// Joins the runs that `find` gives on each rank. `combine` gives the total of a run from those of its parts, if runs have totals.
    fn runs<K: Key, V: Pod>(
        &mut self,
        name: String,
        find: impl FnOnce(&Queue<B>) -> warpfold::Result<Runs<B, K, V>>,
        combine: impl FnOnce(Vec<V>) -> Option<V>,
    ) -> Result<Shard<Runs<B, K, V>>> {
        let mut call = self.begin(name)?;
        let ((mut keys, mut totals), ends) = call.share(|queue| {
            let (keys, totals) = find(queue)?;
            let (runs, last) = (keys.len(), keys.len().saturating_sub(1));
            let (first_key, last_key) = (item(queue, &keys, 0)?, item(queue, &keys, last)?);
            let ends = Ends { runs, first_key, last_key, last_total: item(queue, &totals, last)? };
            Ok(((keys, totals), ends))
        })?;
        let Seams { lens, earlier } = Seams::new(ends, call.rank);
        call.agree(|queue| {
            let Some(&(first_key, _)) = earlier.first() else { return Ok(()) };
            let parts = earlier.iter().map(|&(_, total)| total).chain([item(queue, &totals, 0)?]);
            if let Some(total) = combine(parts.collect()) {
                queue.upload_into(&[total], &mut totals.view_mut().slice(..1)?)?;
            }
            queue.upload_into(&[first_key], &mut keys.view_mut().slice(..1)?)
        })?;
        let len = lens[call.rank];
        Ok(Shard::new((keys.truncated(len), totals.truncated(len)), call.rank, &lens))
    }
}
