//! Reductions: their plans, and their one-call forms on [`Queue`].
//!
//! A result is written to an output of one item. Every run of one plan over one buffer combines the items
//! in the same order, so float results repeat bit for bit.

mod by_key;
mod custom;
mod extremes;
mod sum;

pub use by_key::ReduceByKey;
pub use custom::{CountIf, Reduce, TransformReduce};
pub use extremes::{ArgMax, ArgMin, Max, Min, MinMax};
pub use sum::Sum;
pub use warpfold_kernels::reduce::NO_INDEX;

use crate::backend::device::Code;
use crate::call::Call;
use crate::plan::Plan;
use crate::{Backend, Input, Output, Queue, Result, Temp};
use std::marker::PhantomData;
use warpfold_kernels::launch::{Carver, Limits};
use warpfold_kernels::memory::{Global, Span};
use warpfold_kernels::reduce::{Fold, Mailbox, Reduce as Kernel};

/// Makes the plans that combine the items of an input.
#[derive(Debug)]
pub struct DeviceReduce<B>(PhantomData<B>);

type Results<F> = (Global<<F as Fold>::Result>, Global<<F as Fold>::Second>);

impl<B: Backend> Plan<B> {
    fn reduce<F: Fold>(queue: &Queue<B>, max_items: usize, code: Code) -> Result<Self> {
        let size = |limits: &Limits, max_items| {
            let slots = Mailbox::<F::Total>::slots(Kernel::<F>::most_blocks(limits, max_items));
            Carver::bytes(|carver| carver.take::<u64>(slots))
        };
        Self::new::<F::Item>(queue, max_items, size, |load| load(code))
    }

    /// Enqueues a reduce into the outputs that `results` takes.
    ///
    /// # Safety
    ///
    /// The plan must have been made for `F`.
    unsafe fn run_reduce<'a, F: Fold>(
        &'a self,
        temp: &'a mut impl Temp<B>,
        input: &'a impl Input<B, F::Item>,
        fold: F,
        results: impl FnOnce(&mut Call<'a, B>) -> Result<Results<F>>,
    ) -> Result<()> {
        let (mut call, mut storage) = self.begin(temp)?;
        let input = self.input(&mut call, "input", input)?;
        let (result, second) = results(&mut call)?;

        let geometry = Kernel::<F>::geometry(self.limits(), input.span.len);
        let needed = Mailbox::<F::Total>::slots(geometry.blocks);
        let mut slots = storage.header.map_or(Span::EMPTY, |header| header.mailbox);
        if slots.len < needed {
            slots = storage.carver.take(needed);
            // SAFETY: the plan sized the temp storage for at least this grid.
            unsafe { call.zero(slots)? };
        }
        // SAFETY: the slots are zero, every address is from this call, and the caller vouches for the kernel.
        unsafe {
            call.launch(
                self.kernels,
                geometry,
                &Kernel { input, mailbox: Mailbox::new(slots), result, second, fold },
            )
        }
    }

    /// [`Self::run_reduce`] with one result.
    ///
    /// # Safety
    ///
    /// The plan must have been made for `F`.
    unsafe fn run_to_scalar<F: Fold<Second = ()>>(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, F::Item>,
        output: &mut impl Output<B, F::Result>,
        fold: F,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.run_reduce(temp, input, fold, move |call| {
                Ok((call.scalar("output", output)?, Global::NULL))
            })
        }
    }
}
