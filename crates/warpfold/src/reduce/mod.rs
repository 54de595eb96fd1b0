//! Reductions: their plans, and their one-call forms on [`Queue`].
//!
//! A result is written to an output of one item. Every run of one plan over one buffer combines the items
//! in the same order, so float results repeat bit for bit.

mod by_key;
mod custom;
mod extremes;
mod sum;

pub use by_key::{ReduceByKey, SumByKey};
pub use custom::{CountIf, Reduce, TransformReduce};
pub use extremes::{ArgMax, ArgMin, Max, Min, MinMax};
pub(crate) use extremes::{ends, greatest, least};
pub use sum::Sum;
pub use warpfold_kernels::reduce::NO_INDEX;

use crate::call::Call;
use crate::device::{Code, Function};
use crate::plan::Plan;
use crate::{Backend, Input, Output, Queue, Result, Temp};
use std::marker::PhantomData;
use warpfold_kernels::memory::SpanMut;
use warpfold_kernels::reduce::{Fold, Results};
use warpfold_kernels::table::reduce::Folding;

/// Makes the plans that combine the items of an input.
#[derive(Debug)]
pub struct DeviceReduce<B>(PhantomData<B>);

impl<B: Backend, K> Plan<B, K> {
    /// Enqueues a reduce by one `function` of the plan, into the outputs that `results` takes.
    ///
    /// # Safety
    ///
    /// It must take them from the call that it is given.
    unsafe fn run_reduce_by<'a, F: Fold>(
        &'a self,
        function: Function<Folding<F>>,
        temp: &'a mut impl Temp<B>,
        input: &'a impl Input<B, F::Item>,
        fold: F,
        results: impl FnOnce(&mut Call<'a, B>) -> Result<Results<F>>,
    ) -> Result<()> {
        let mut call = self.begin(temp)?;
        let (input, results) = (self.input(&mut call, "input", input)?, results(&mut call)?);
        let (limits, temp) = call.resources();
        let launch = Folding::launch(limits, temp, input.hole(), fold, results);
        // SAFETY: the input is from this call, and the caller vouches for the results.
        unsafe { call.launch(function, &launch) }
    }
}

impl<B: Backend, F: Fold> Plan<B, Function<Folding<F>>> {
    fn reduce(queue: &Queue<B>, max_items: usize, code: Code<Folding<F>>) -> Result<Self> {
        Self::of::<F::Item>(queue, max_items, Folding::<F>::temp_bytes, code)
    }

    /// [`Self::run_reduce_by`] with one result.
    fn run_to_scalar(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, F::Item>,
        output: &mut impl Output<B, F::Result>,
        fold: F,
    ) -> Result<()> {
        // SAFETY: the output is from that call.
        unsafe {
            self.run_reduce_by(self.kernels, temp, input, fold, move |call| {
                Ok((call.scalar("output", output)?, SpanMut::EMPTY))
            })
        }
    }
}
