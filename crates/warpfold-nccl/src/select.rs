//! Selects. No item moves: the ranks tell each other only how many they have kept.

use crate::message::{name, opaque};
use crate::{Group, Result, Shard};
use bytemuck::Pod;
use warpfold::{Backend, Buffer, Compiled, Input, Predicate, Queue, kind};

impl<B: Backend> Group<B> {
    /// This shard's part of [`Queue::select_if`] of all shards.
    pub fn select_if<T: Pod, P>(
        &mut self,
        input: &impl Input<B, T>,
        predicate: P,
    ) -> Result<Shard<Buffer<B, T>>>
    where
        P: Predicate<T> + Compiled<kind::SelectIf, T>,
    {
        self.selection(name!("select_if"<T> "{}", opaque(&predicate)), |queue| {
            queue.select_if(input, predicate)
        })
    }

    /// This shard's part of [`Queue::select_flagged`] of all shards.
    pub fn select_flagged<T: Pod>(
        &mut self,
        input: &impl Input<B, T>,
        flags: &impl Input<B, u8>,
    ) -> Result<Shard<Buffer<B, T>>> {
        self.selection(name!("select_flagged"<T>), |queue| queue.select_flagged(input, flags))
    }

    /// This shard's part of [`Queue::select_flagged_if`] of all shards.
    pub fn select_flagged_if<T: Pod, F: Pod, P>(
        &mut self,
        input: &impl Input<B, T>,
        flags: &impl Input<B, F>,
        predicate: P,
    ) -> Result<Shard<Buffer<B, T>>>
    where
        P: Predicate<F> + Compiled<kind::SelectFlaggedIf, T, F>,
    {
        let name = name!("select_flagged_if" < T, F > "{}", opaque(&predicate));
        self.selection(name, |queue| queue.select_flagged_if(input, flags, predicate))
    }

    /// This shard's part of [`Queue::select_indices`] of all shards. The indices count across them.
    pub fn select_indices<T: Pod, P>(
        &mut self,
        input: &impl Input<B, T>,
        predicate: P,
    ) -> Result<Shard<Buffer<B, u64>>>
    where
        P: Predicate<T> + Compiled<kind::SelectIndices, T>,
    {
        let mut call = self.begin(name!("select_indices"<T> "{}", opaque(&predicate)))?;
        let (mut indices, lens) = call.share(|queue| {
            let indices = queue.select_indices(input, predicate)?;
            let lens = [queue.__len(input)?, indices.len()];
            Ok((indices, lens))
        })?;
        let (rows, kept): (Vec<_>, Vec<_>) = lens.into_iter().map(<(_, _)>::from).unzip();
        let first_row = rows[..call.rank].iter().sum::<usize>() as u64;
        call.agree(|queue| queue.evaluate_in_place(&mut indices, |index| index + first_row))?;
        Ok(Shard::new(indices, call.rank, &kept))
    }

    fn selection<T: Pod>(
        &mut self,
        name: String,
        select: impl FnOnce(&Queue<B>) -> warpfold::Result<Buffer<B, T>>,
    ) -> Result<Shard<Buffer<B, T>>> {
        let mut call = self.begin(name)?;
        let (items, lens) = call.share(|queue| {
            let items = select(queue)?;
            let len = items.len();
            Ok((items, len))
        })?;
        Ok(Shard::new(items, call.rank, &lens))
    }
}
