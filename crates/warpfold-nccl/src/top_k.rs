//! A few items of the whole, by their keys, their ranks or their indices.

use crate::call::Parcel;
use crate::message::{Maybe, item, name};
use crate::search::{Found, MOST_POSITIONS};
use crate::transport::{Number::Integer, Routes};
use crate::{Error, Group, Result};
use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use std::any::type_name;
use warpfold::expr::col;
use warpfold::{Backend, Buffer, Index, Input, Number, SortOrder};

/// Which of the two kinds of equal keys with different bits a `key` is of: the zeros, or the NaNs.
fn twin_kind<K: Number>(key: K) -> Option<usize> {
    key.partial_cmp(&K::zeroed()).map_or(Some(1), |order| order.is_eq().then_some(0))
}

/// Refuses `values` of an `argument` that are not below the `total` of all shards.
fn check_below(argument: &'static str, values: &[usize], total: usize) -> Result<()> {
    let refuse = |value| {
        Err(Error::invalid(
            argument,
            value,
            format!("below the number of items in all shards, {total}"),
        ))
    };
    values.iter().find(|&&value| value >= total).map_or(Ok(()), refuse)
}

impl<B: Backend> Group<B> {
    /// [`Queue::top_k`](warpfold::Queue::top_k) of all shards. The indices count across them, and `I` must hold every such index.
    ///
    /// Each rank sends its own first `k` to every other, and so needs memory for `k` keys and indices from each.
    pub fn top_k<K: Number, I: Index>(
        &mut self,
        keys: &impl Input<B, K>,
        k: usize,
        order: impl Into<SortOrder>,
    ) -> Result<(Buffer<B, K>, Buffer<B, I>)> {
        let order = order.into();
        let mut call = self.begin(name!("top_k" < K, I > "{k}, {order:?}"))?;
        let ((best, indices), lens) = call.share(|queue| {
            let (best, indices) = queue.top_k::<_, u64>(keys, k, order)?;
            let lens = [queue.__len(keys)?, best.len()];
            Ok(((best, indices), lens))
        })?;
        let (rows, receives): (Vec<_>, Vec<_>) = lens.into_iter().map(<(_, _)>::from).unzip();
        let total = rows.iter().sum::<usize>() as u64;
        if total > I::__MAX {
            let needed =
                format!("few enough for indices of type {}; use 64 bits", type_name::<I>());
            return Err(Error::invalid(
                "keys",
                format_args!("{total} items long in all shards"),
                needed,
            ));
        }

        let first_row = rows[..call.rank].iter().sum::<usize>() as u64;
        let routes = Routes { sends: vec![0..best.len(); call.ranks], receives };
        let (best, indices) = call.agree(|queue| {
            let indices = queue.evaluate(&(col(&indices) + first_row).cast::<I>())?;
            Ok((Parcel::new(queue, best, &routes)?, Parcel::new(queue, indices, &routes)?))
        })?;
        let (candidates, indices) = (call.deliver(best)?, call.deliver(indices)?);
        // Equal candidates are in the order of their indices, so the lowest still wins a tie.
        call.agree(|queue| {
            let (best, places) = queue.top_k::<_, u64>(&candidates, k, order)?;
            Ok((best, queue.gather(&indices, &places)?))
        })
    }

    /// [`Queue::nth`](warpfold::Queue::nth) of all shards, at up to 1,024 `ranks` of the sorted order.
    ///
    /// Each rank sorts a copy of its shard, and no key is sent but the answers.
    pub fn nth<K: Number>(
        &mut self,
        keys: &impl Input<B, K>,
        ranks: &[usize],
        order: impl Into<SortOrder>,
    ) -> Result<Vec<K>> {
        let order = order.into();
        let mut call = self.begin(name!("nth"<K> "{order:?}, {ranks:?}"))?;
        if ranks.len() > MOST_POSITIONS {
            call.agree(|_| Ok(()))?;
            return Err(Error::invalid(
                "ranks",
                format_args!("{} long", ranks.len()),
                format!("at most {MOST_POSITIONS}"),
            ));
        }
        let (sorted, ()) =
            call.sort_shards(order, |queue| Ok((queue.sort_keys(keys, order)?, ())))?;
        check_below("rank", ranks, sorted.total)?;
        let found = call.search(&sorted, ranks)?;

        // The search gives any zero and any NaN, but the answer must be one of the input's.
        let twins = call.collect(|queue| {
            let mut twins = [Maybe::new(None); 2];
            for Found { key, own, .. } in found.iter().filter(|found| !found.own.is_empty()) {
                if let Some(kind) = twin_kind(*key).filter(|&kind| twins[kind].get().is_none()) {
                    twins[kind] = Maybe::new(Some(item(queue, &sorted.keys, own.start)?));
                }
            }
            Ok(twins)
        })?;
        let real = |key| {
            twin_kind(key)
                .and_then(|kind| twins.iter().find_map(|twins| twins[kind].get()))
                .unwrap_or(key)
        };
        Ok(found.iter().map(|found| real(found.key)).collect())
    }

    /// The items of a sharded `table` at some `indices`, which count across the shards, such as those from [`top_k`](Self::top_k) or
    /// [`arg_max`](Self::arg_max). Every rank gives the same indices, and gets all the items.
    pub fn fetch<T: Pod>(&mut self, table: &impl Input<B, T>, indices: &[usize]) -> Result<Vec<T>> {
        let mut call = self.begin(name!("fetch"<T> "{indices:?}"))?;
        let lens = call.collect(|queue| queue.__len(table))?;
        check_below("index", indices, lens.iter().sum())?;
        let first: usize = lens[..call.rank].iter().sum();
        let own = indices
            .iter()
            .enumerate()
            .filter(|(_, index)| (first..first + lens[call.rank]).contains(index));
        let (places, own): (Vec<_>, Vec<_>) =
            own.map(|(place, index)| (place, (index - first) as u64)).unzip();

        // All ranks but one have zeros for an item, so a sum of integers gives its bits.
        let size = size_of::<T>();
        let words = call.add_many(Integer, |queue| {
            let mut words = vec![0_u64; (indices.len() * size).div_ceil(size_of::<u64>())];
            for (place, item) in
                places.iter().zip(queue.download(&queue.gather(table, &queue.upload(&own)?)?)?)
            {
                cast_slice_mut(&mut words)[place * size..][..size].copy_from_slice(bytes_of(&item));
            }
            Ok(words)
        })?;
        Ok((0..indices.len())
            .map(|place| pod_read_unaligned(&cast_slice(&words)[place * size..][..size]))
            .collect())
    }
}
