//! The first k in the order of a sort, and the value at any rank: their plans, and their one-call forms on [`Queue`](crate::Queue).
//!
//! A top-k is the first k of the stable [`argsort`](crate::DeviceRadixSort::argsort), so the lowest index wins a tie and results
//! repeat. [`Direction::Descending`](crate::Direction) gives the largest. Where there are fewer than k, the other places get an index
//! of all ones, and the last number in that order: an infinity, or an end of the integer type.
//!
//! Up to a k of 2,048, it reads the keys once, or twice where many winners crowd together, and its temp storage stays below 80 MB
//! and a byte for each segment. A greater k takes the time and the storage of the argsort, and an index for each key.

mod flat;
mod nth;
mod segmented;

pub use flat::TopK;
pub use nth::Nth;
pub use segmented::SegmentedTopK;

use crate::call::Call;
use crate::device::{Entered, Function, code};
use crate::{Backend, Error, Index, Number, Output, Result, SortOrder};
use std::marker::PhantomData;
use warpfold_kernels::memory::{Payload, Pieces, Span};
use warpfold_kernels::segments::Segments;
use warpfold_kernels::table::top_k as table;
use warpfold_kernels::top_k::{Join, MOST_K, Request, Search, Take};

/// Makes the plans that find keys by their place in a sort's order, without the sort.
#[derive(Debug)]
pub struct DeviceTopK<B>(PhantomData<B>);

/// The most results of a plan. It keeps every size far from overflow.
const MOST_RESULTS: usize = 1 << 40;

/// The kernels that search for a small k.
#[derive(Clone, Copy)]
pub(crate) struct Searcher<K: Number, const ROWS: bool> {
    search: Function<Search<K, ROWS>>,
    join: Function<Join<K>>,
}

impl<K: Number, const ROWS: bool> Searcher<K, ROWS> {
    fn load<B: Backend>(device: &Entered<'_>) -> Result<Self> {
        Ok(Self {
            search: device.function(code!(B, table::search::<K, ROWS>()))?,
            join: device.function(code!(B, table::join::<K>()))?,
        })
    }

    /// Enqueues the search of all segments, or of the others if the short ones `are_done`.
    ///
    /// # Safety
    ///
    /// The request must come from `call`.
    unsafe fn search<B: Backend>(
        self,
        call: &mut Call<'_, B>,
        request: &Request<K, impl Index>,
        are_done: bool,
    ) -> Result<()> {
        let (limits, temp) = call.resources();
        // SAFETY: the caller's promise, and the scratch is the call's too.
        request.launches(limits, temp, are_done).try_for_each(|(search, join)| unsafe {
            call.launch(self.search, &search).and_then(|()| call.launch_all(self.join, join))
        })
    }
}

/// How a plan finds them: with the kernels for a `Few`, or for a large k with a `Sorter`.
#[derive(Clone, Copy)]
pub(crate) enum Route<K: Number, Few, Sorter> {
    Search(Few),
    Sort(Sorter, Function<Take<K>>),
}

/// What a plan is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    k: u64,
    is_sorted: bool,
}

impl Wanted {
    fn new(k: usize, max_segments: usize) -> Result<Self> {
        let most = MOST_RESULTS / max_segments.max(1);
        if k > most {
            Err(Error::invalid("k", k, format!("at most {most}")))
        } else {
            Ok(Self { k: k as u64, is_sorted: true })
        }
    }

    fn is_few(self) -> bool {
        self.k <= MOST_K
    }

    /// Checks the outputs for some `input`, and gives the request unless there is nothing to do.
    fn request<'a, B: Backend, K: Number, I: Index>(
        self,
        call: &mut Call<'a, B>,
        input: (Span<K>, Segments),
        (values, indices): (&'a mut impl Output<B, K>, &'a mut impl Output<B, I>),
        order: SortOrder,
    ) -> Result<Option<Request<K, I>>> {
        let (Self { k, is_sorted }, len) = (self, self.k * input.1.most());
        let (values, indices) =
            (call.output_of(len, "values", values)?, call.output_of(len, "indices", indices)?);
        Ok((len != 0).then_some(Request { input, k, values, indices, order, is_sorted }))
    }
}

/// Enqueues the sort route: `argsort` writes a payload of indices, of which the first are then taken.
///
/// # Safety
///
/// The request must come from `call`.
unsafe fn take_sorted<'a, B: Backend, K: Number, I: Index>(
    call: &mut Call<'a, B>,
    request: &Request<K, I>,
    take: Function<Take<K>>,
    argsort: impl FnOnce(&mut Call<'a, B>, Payload) -> Result<()>,
) -> Result<()> {
    let order = call.resources().1.scratch::<I>(request.input.0.len());
    argsort(call, Payload { input: Span::EMPTY, output: order.cast(), pieces: Pieces::of::<I>() })?;
    let launch = request.take_launch(call.resources().0, order.span());
    // SAFETY: the caller's promise, and the scratch is the call's too.
    unsafe { call.launch(take, &launch) }
}
