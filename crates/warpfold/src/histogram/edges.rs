//! Given edges, checked and in the form that the kernel searches.

use super::sample::Tiers;
use super::{Level, Sample};
use crate::call::Call;
use crate::{Backend, Buffer, Error, Queue, Result};
use std::fmt;
use warpfold_kernels::histogram::{MAX_BINS, Search};
use warpfold_kernels::number::{Bits, Word, WordOf};
use warpfold_kernels::ops::Order;

/// Edges are converted and uploaded this many at a time, so that the host needs no room for a copy of them all.
const CHUNK: usize = 1 << 16;

/// The edges of a histogram's bins, on the device, from [`Queue::bin_edges`].
pub struct BinEdges<B, T: Sample> {
    bins: usize,
    /// Where each bin that the type can reach begins in `order`.
    starts: Buffer<B, WordOf<T>>,
    /// The values between the first edge and the last; none if the type has none there.
    order: Option<Order<T>>,
}

impl<B, T: Sample> fmt::Debug for BinEdges<B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BinEdges").field("bins", &self.bins).finish_non_exhaustive()
    }
}

impl<B: Backend, T: Sample> BinEdges<B, T> {
    /// The number of bins, which is one less than that of the edges.
    pub fn bins(&self) -> usize {
        self.bins
    }

    /// Lends the edges to a call whose plan has `bins`.
    pub(super) fn lend<'a>(
        &'a self,
        call: &mut Call<'a, B>,
        argument: &'static str,
        bins: usize,
    ) -> Result<Option<Given<T>>> {
        Error::check_len(argument, self.bins as u64 + 1, bins as u64 + 1)?;
        let starts = call.input(argument, &self.starts)?.source;
        Ok(self.order.map(|order| Given(T::__search(Search::new(starts, bytemuck::cast(order))))))
    }
}

/// Given edges have one binner.
#[derive(Clone, Copy)]
pub(crate) struct Given<T: Sample>(T::__Search);

impl<T: Sample> Tiers for Given<T> {
    type Fast = T::__Search;
    type General = T::__Search;
    const HAS_FAST: bool = false;

    fn fast(&self) -> Option<T::__Search> {
        None
    }

    fn general(&self) -> T::__Search {
        self.0
    }
}

impl<B: Backend> Queue<B> {
    /// Checks and uploads the edges for [`DeviceHistogram::histogram_range`](super::DeviceHistogram::histogram_range).
    ///
    /// Bin `i` is `edges[i]..edges[i + 1]`. Edges must not fall or be NaN. They may repeat, which makes an
    /// empty bin, and may be infinite or beyond the sample type.
    pub fn bin_edges<T: Sample>(&self, edges: &[impl Level<T>]) -> Result<BinEdges<B, T>> {
        self.checked_edges(edges)
    }

    fn checked_edges<T: Sample, L: Level<T>>(&self, edges: &[L]) -> Result<BinEdges<B, T>> {
        if !(2..=MAX_BINS + 1).contains(&edges.len()) {
            return Err(Error::invalid(
                "edges",
                format_args!("{} long", edges.len()),
                format!("from 2 to {} long", MAX_BINS + 1),
            ));
        }
        let rises = |at: usize| edges[at].__exact() <= edges[at + 1].__exact();
        if let Some(at) = (0..edges.len() - 1).find(|&at| !rises(at)) {
            let value = format!("{:?} then {:?} at index {at}", edges[at], edges[at + 1]);
            return Err(Error::invalid(
                "edges",
                format_args!("{value}"),
                "in rising order, with no NaN",
            ));
        }

        // Bins from the first edge that no value reaches are left out.
        let order = Order::<T>::rising();
        let start =
            |edge: &L| T::__first_from(edge.__exact()).map(|value| order.ordered_bits(value));
        let end = start(&edges[edges.len() - 1]);
        let reached = edges.partition_point(|edge| {
            start(edge).is_some_and(|bits| end.is_none_or(|end| bits < end))
        });
        let (first, last) = (
            start(&edges[0]),
            end.map_or(order.ordered_bits(T::HIGHEST), |end| end.minus(Word::ONE)),
        );

        let mut starts = self.unwritten(reached)?;
        let mut chunk = Vec::new();
        for (at, edges) in (0..).step_by(CHUNK).zip(edges[..reached].chunks(CHUNK)) {
            chunk.clear();
            chunk.extend(edges.iter().filter_map(|edge| Some(start(edge)?.minus(first?))));
            self.upload_into(&chunk, &mut starts.view_mut().slice(at..at + chunk.len())?)?;
        }
        let order = first.filter(|_| reached != 0).map(|first| order.between(first, last));
        Ok(BinEdges { bins: edges.len() - 1, starts: self.complete(starts)?, order })
    }
}
