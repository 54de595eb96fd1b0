//! A few items of the whole, by their indices.

use crate::message::{Pair, digest, name};
use crate::transport::Number;
use crate::{Error, Group, Result};
use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use warpfold::{Backend, Buffer, Index, Input};
use warpfold_kernels::number::Bits;

impl<B: Backend> Group<B> {
    /// [`Queue::gather`](warpfold::Queue::gather) from a sharded `table`, at a few `indices` that count across its shards, such as those
    /// from [`top_k`](Self::top_k). Every rank gives the same indices, and gets all the items, which pass through the host.
    pub fn gather<T: Pod, I: Index>(
        &mut self,
        table: &impl Input<B, T>,
        indices: &impl Input<B, I>,
    ) -> Result<Buffer<B, T>> {
        let mut call = self.begin(name!("gather"<T, I>))?;
        let (indices, shards) = call.share(|queue| {
            let indices = queue.download(&queue.copy(indices)?)?;
            let own = Pair(queue.__len(table)?, digest(cast_slice(&indices)));
            Ok((indices, own))
        })?;
        let (lens, digests): (Vec<_>, Vec<_>) =
            shards.into_iter().map(|Pair(len, digest)| (len, digest)).unzip();
        if let Some(rank) = digests.iter().position(|&digest| digest != digests[0]) {
            return Err(Error::invalid(
                "indices",
                format_args!("different on ranks 0 and {rank}"),
                "the same on all",
            ));
        }
        let (first, total): (usize, usize) = (lens[..call.rank].iter().sum(), lens.iter().sum());
        let row = |index: I| Into::<u64>::into(index.to_word()) as usize;
        if let Some(index) =
            indices.iter().find(|&&index| index < I::zeroed() || row(index) >= total)
        {
            return Err(Error::invalid(
                "index",
                index,
                format!("below the number of items in all shards, {total}, and not negative"),
            ));
        }
        let own = |(place, &index)| {
            row(index)
                .checked_sub(first)
                .filter(|&row| row < lens[call.rank])
                .map(|row| (place, row as u64))
        };
        let (places, rows): (Vec<usize>, Vec<_>) =
            indices.iter().enumerate().filter_map(own).unzip();

        // All ranks but one have zeros for an item, so a sum of integers gives its bits.
        let bytes_at = |place: usize| place * size_of::<T>()..(place + 1) * size_of::<T>();
        let words = call.add_many(Number::Integer, |queue| {
            let mut words = vec![0_u64; bytes_at(indices.len()).start.div_ceil(size_of::<u64>())];
            for (&place, item) in
                places.iter().zip(queue.download(&queue.gather(table, &queue.upload(&rows)?)?)?)
            {
                cast_slice_mut(&mut words)[bytes_at(place)].copy_from_slice(bytes_of(&item));
            }
            Ok(words)
        })?;
        let items = (0..indices.len())
            .map(|place| pod_read_unaligned(&cast_slice(&words)[bytes_at(place)]));
        call.agree(|queue| queue.upload(&Vec::from_iter(items)))
    }
}
