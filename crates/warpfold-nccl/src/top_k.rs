//! A few items of the whole, by their keys or their ranks.

use crate::call::Parcel;
use crate::message::{Maybe, item, name};
use crate::search::{Found, MOST_POSITIONS};
use crate::transport::Routes;
use crate::{Error, Group, Result};
use std::any::type_name;
use warpfold::expr::col;
use warpfold::{Backend, Buffer, Index, Input, Number, SortOrder};

/// Which of the two kinds of equal keys with different bits a `key` is of: the zeros, or the NaNs.
fn twin_kind<K: Number>(key: K) -> Option<usize> {
    key.partial_cmp(&K::zeroed()).map_or(Some(1), |order| order.is_eq().then_some(0))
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
        if let Some(rank) = ranks.iter().find(|&&rank| rank >= sorted.total) {
            return Err(Error::invalid(
                "rank",
                rank,
                format!("below the number of keys in all shards, {}", sorted.total),
            ));
        }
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
}
