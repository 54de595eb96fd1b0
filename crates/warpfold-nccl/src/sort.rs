//! The sort. Each rank sorts its shard. The ranks find exactly where the whole order is cut into even parts, and each sends every item
//! straight to the rank that it ends on. That one sorts what it has received, which is in rank order, so equal keys keep their order.

use crate::call::{Call, Parcel};
use crate::message::name;
use crate::search::Sorted;
use crate::transport::Routes;
use crate::{Group, Result, Shard};
use bytemuck::Pod;

use warpfold::{Backend, Buffer, Input, Number, SortOrder};

type Pairs<B, K, V> = (Buffer<B, K>, Buffer<B, V>);

/// The position in the whole order at which the part of a `rank` begins.
fn first_position(total: usize, rank: usize, ranks: usize) -> usize {
    (total as u128 * rank as u128 / ranks as u128) as usize
}

/// Where a cut falls in each rank's shard, given where each has its `ties`. Of those, the lowest ranks' are the first.
fn cut(
    ties: impl Iterator<Item = [usize; 2]>,
    mut ties_before: usize,
) -> impl Iterator<Item = usize> {
    ties.map(move |[start, end]| {
        let taken = ties_before.min(end - start);
        ties_before -= taken;
        start + taken
    })
}

impl<B: Backend> Call<'_, B> {
    /// Each rank works out only what it receives, and tells the senders, so that none needs a table of all ranks by all ranks.
    fn route<K: Number>(&mut self, sorted: &Sorted<B, K>) -> Result<Routes> {
        let (len, inner) = (sorted.keys.len(), (1..self.ranks).filter(|_| sorted.total != 0));
        let positions =
            Vec::from_iter(inner.map(|rank| first_position(sorted.total, rank, self.ranks)));
        // For each cut: this rank's ties there, and how many of all ranks' come before it.
        let mut cuts = vec![([0, 0], 0)];
        cuts.extend(
            self.search(sorted, &positions)?
                .iter()
                .map(|found| ([found.own.start, found.own.end], found.ties_before)),
        );
        cuts.resize(self.ranks + 1, ([len, len], 0));

        let ties =
            self.swap(&Vec::from_iter(cuts.windows(2).map(|ends| [ends[0].0, ends[1].0])))?;
        let [starts, ends] = [0, 1]
            .map(|side| cut(ties.iter().map(move |ties| ties[side]), cuts[self.rank + side].1));
        let wanted = Vec::from_iter(starts.zip(ends).map(<[_; 2]>::from));
        Ok(Routes {
            sends: self.swap(&wanted)?.into_iter().map(|[start, end]| start..end).collect(),
            receives: wanted.into_iter().map(|[start, end]| end - start).collect(),
        })
    }

    fn even_shard<T>(&self, items: T, total: usize) -> Shard<T> {
        Shard { items, offset: first_position(total, self.rank, self.ranks), total }
    }
}

/// What comes from one rank alone is in order already.
fn needs_sorting(routes: &Routes) -> bool {
    routes.receives.iter().filter(|&&len| len != 0).count() > 1
}

impl<B: Backend> Group<B> {
    /// This rank's part of [`Queue::sort_keys`](warpfold::Queue::sort_keys) of all shards. The parts differ in length by at most one,
    /// whatever the keys and wherever they were. Each key is sent at most once.
    ///
    /// Besides the input, a rank needs memory for about three times the greater of its input and its part.
    pub fn sort_keys<K: Number>(
        &mut self,
        keys: &impl Input<B, K>,
        order: impl Into<SortOrder>,
    ) -> Result<Shard<Buffer<B, K>>> {
        let order = order.into();
        let mut call = self.begin(name!("sort_keys"<K> "{order:?}"))?;
        let (sorted, ()) =
            call.sort_shards(order, |queue| Ok((queue.sort_keys(keys, order)?, ())))?;
        let routes = call.route(&sorted)?;
        let keys = call.agree(|queue| Parcel::new(queue, sorted.keys, &routes))?;
        let keys = call.deliver(keys)?;
        let keys = call.agree(|queue| {
            if needs_sorting(&routes) { queue.sort_keys(&keys, order) } else { Ok(keys) }
        })?;
        Ok(call.even_shard(keys, sorted.total))
    }

    /// The same for [`Queue::sort_pairs`](warpfold::Queue::sort_pairs). It is stable: equal keys keep their order across shards.
    pub fn sort_pairs<K: Number, V: Pod>(
        &mut self,
        keys: &impl Input<B, K>,
        values: &impl Input<B, V>,
        order: impl Into<SortOrder>,
    ) -> Result<Shard<Pairs<B, K, V>>> {
        let order = order.into();
        let mut call = self.begin(name!("sort_pairs" < K, V > "{order:?}"))?;
        let (sorted, values) =
            call.sort_shards(order, |queue| queue.sort_pairs(keys, values, order))?;
        let routes = call.route(&sorted)?;
        let (keys, values) = call.agree(|queue| {
            Ok((Parcel::new(queue, sorted.keys, &routes)?, Parcel::new(queue, values, &routes)?))
        })?;
        let (keys, values) = (call.deliver(keys)?, call.deliver(values)?);
        let pairs = call.agree(|queue| {
            if needs_sorting(&routes) {
                queue.sort_pairs(&keys, &values, order)
            } else {
                Ok((keys, values))
            }
        })?;
        Ok(call.even_shard(pairs, sorted.total))
    }
}
