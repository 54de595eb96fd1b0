//! The first k in the order of a sort, and the value at any rank: their plans, and their one-call forms on [`Queue`](crate::Queue).
//!
//! A top-k is the first k of the stable [`argsort`](crate::DeviceRadixSort::argsort), so the lowest index wins a tie and results
//! repeat. [`Direction::Descending`](crate::Direction) gives the largest. Where there are fewer than k, the other places get an index
//! of all ones, and the last number in that order: an infinity, or an end of the integer type.
//!
//! Up to a k of 2,048, it reads the keys about once and takes at most a few megabytes of temp storage. A greater k takes the time
//! and the storage of the argsort.

mod flat;
mod nth;
mod segmented;

pub use flat::TopK;
pub use nth::Nth;
pub use segmented::SegmentedTopK;

use crate::call::Call;
use crate::device::Function;
use crate::{Backend, Error, Index, Number, Output, Result, SortOrder};
use std::marker::PhantomData;
use warpfold_kernels::memory::{Payload, Pieces, Span};
use warpfold_kernels::segments::Segments;
use warpfold_kernels::top_k::{self as kernel, Request, Take};

/// Makes the plans that find keys by their place in a sort's order, without the sort.
#[derive(Debug)]
pub struct DeviceTopK<B>(PhantomData<B>);

/// The most results of a plan. It keeps every size far from overflow.
const MOST_RESULTS: usize = 1 << 40;

/// How a plan finds them, where `Few` is what a small k needs beside the search, and `Sorter` sorts for a large one.
#[derive(Clone, Copy)]
pub(crate) enum Route<K: Number, Few, Sorter> {
    Search(Function<kernel::TopK<K>>, Few),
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

    fn is_few<K: Number>(self) -> bool {
        self.k <= kernel::TopK::<K>::MOST_K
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
