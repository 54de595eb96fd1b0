//! Select by a parallel array of flags.

use super::DeviceSelect;
use super::launch::Run;
use super::moving::{self, Moving};
use crate::fusion::{flagged, for_input, spliced};
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Compiled, Input, Is, Output, Predicate, Queue, Result, Temp, kind};
use bytemuck::Pod;
use warpfold_kernels::select::{Passes, Values};

type Kernel<T, F, P> = Moving<F, T, Passes<P>, Values<T>>;

plan! {
    /// The plan of [`DeviceSelect::flagged`].
    SelectFlagged<T> where [T: Pod] has Kernel<T, u8, Is<u8>>
}

plan! {
    /// The plan of [`DeviceSelect::flagged_if`].
    SelectFlaggedIf<T, F, P = Is<F>> where [T: Pod, F: Pod, P: Predicate<F>] has Kernel<T, F, P>
}

impl<B: Backend> DeviceSelect<B> {
    /// Plans to keep the items whose flag, a byte, is not zero. An item is any `Pod` type of up to 512 bytes.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let input = queue.upload(&[1, 2, 3, 4, 5, 6, 7, 8])?;
    /// let kept = queue.select_flagged(&input, &queue.upload(&[1, 0, 0, 1, 0, 1, 1, 0])?)?;
    /// assert_eq!(queue.download(&kept)?, [1, 4, 6, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn flagged<T: Pod>(queue: &Queue<B>, max_items: usize) -> Result<SelectFlagged<B, T>> {
        Self::flagged_if::<T, u8, Is<u8>>(queue, max_items)
            .map(|general| SelectFlagged::new(general.plan().clone()))
    }

    /// Plans to keep the items whose flag passes a predicate, so that one array can decide for several.
    ///
    /// Items are any `Pod` type of up to 512 bytes. With an [`Is`], flags are any built-in type, and with a predicate of
    /// your own any `Pod` type.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (boxes, scores) = (queue.upload(&[[0, 1], [2, 3], [4, 5]])?, queue.upload(&[0.9, 0.1, 0.7])?);
    /// let kept = queue.select_flagged_if(&boxes, &scores, Is::greater_than(0.5))?;
    /// assert_eq!(queue.download(&kept)?, [[0, 1], [4, 5]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn flagged_if<T: Pod, F: Pod, P>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<SelectFlaggedIf<B, T, F, P>>
    where
        P: Predicate<F> + Compiled<kind::SelectFlaggedIf, T, F>,
    {
        let code = const {
            // SAFETY: the promise of `Compiled`.
            unsafe {
                moving::code::<B, F, T, Passes<P>, Values<T>>(P::__IMAGES[0], P::__MOVES_RECORDS)
            }
        };
        moving::plan::<B, F, T, Passes<P>, Values<T>>(queue, max_items, code)
            .map(SelectFlaggedIf::new)
    }
}

impl<B: Backend, T: Pod, F: Pod, P: Predicate<F>> Plan<B, Kernel<T, F, P>> {
    fn run_flagged(
        &self,
        temp: &mut impl Temp<B>,
        (input, flags): (&impl Input<B, T>, &impl Input<B, F>),
        output: &mut impl Output<B, T>,
        count: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        let call = self.begin(temp)?.with_second(input);
        let mut run = Run::within(call, self, ("flags", flags), (("num_selected", count), 1))?
            .with_values(("input", input))?;
        let output = run.call.output("output", output)?;
        // SAFETY: the output is from this run.
        unsafe { moving::launch(run, Passes(predicate), Values::<T>(output)) }
    }

    fn run_flagged_in_place(
        &self,
        temp: &mut impl Temp<B>,
        (items, flags): (&mut impl Output<B, T>, &impl Input<B, F>),
        count: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        let (run, output) = Run::new(self, temp, ("flags", flags), ("num_selected", count))?
            .with_values_in_place(items)?;
        // SAFETY: the output is from this run.
        unsafe { moving::launch(run, Passes(predicate), Values::<T>(output)) }
    }
}

impl<B: Backend, T: Pod> SelectFlagged<B, T> {
    for_input!(input: T, flags: u8; [flags, input] flagged);

    /// Enqueues the select. `flags` is as long as `input`, and `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        flags: &impl Input<B, u8>,
        output: &mut impl Output<B, T>,
        num_selected: &mut impl Output<B, u64>,
    ) -> Result<()> {
        self.plan().run_flagged(temp, (input, flags), output, num_selected, Is::not_equal_to(0))
    }

    /// Enqueues a select that moves the kept items to the front of `items`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        flags: &impl Input<B, u8>,
        num_selected: &mut impl Output<B, u64>,
    ) -> Result<()> {
        self.plan().run_flagged_in_place(temp, (items, flags), num_selected, Is::not_equal_to(0))
    }
}

impl<B: Backend, T: Pod, F: Pod, P: Predicate<F>> SelectFlaggedIf<B, T, F, P> {
    for_input!(input: T, flags: F; [flags, input] spliced);

    /// Enqueues the select. `flags` is as long as `input`, and `num_selected` is one item.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        flags: &impl Input<B, F>,
        output: &mut impl Output<B, T>,
        num_selected: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        self.plan().run_flagged(temp, (input, flags), output, num_selected, predicate)
    }

    /// Enqueues a select that moves the kept items to the front of `items`.
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        flags: &impl Input<B, F>,
        num_selected: &mut impl Output<B, u64>,
        predicate: P,
    ) -> Result<()> {
        self.plan().run_flagged_in_place(temp, (items, flags), num_selected, predicate)
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceSelect::flagged`] in one call.
    pub fn select_flagged<T: Pod>(
        &self,
        input: &impl Input<B, T>,
        flags: &impl Input<B, u8>,
    ) -> Result<Buffer<B, T>> {
        self.reporting(|queue| {
            let plan =
                DeviceSelect::flagged(queue, queue.capacity(flags)?)?.for_inputs(input, flags)?;
            queue.selection(plan.max_items(), plan.temp_storage_bytes(), |temp, output, count| {
                plan.run(temp, input, flags, output, count)
            })
        })
    }

    /// [`DeviceSelect::flagged_if`] in one call.
    pub fn select_flagged_if<T: Pod, F: Pod, P>(
        &self,
        input: &impl Input<B, T>,
        flags: &impl Input<B, F>,
        predicate: P,
    ) -> Result<Buffer<B, T>>
    where
        P: Predicate<F> + Compiled<kind::SelectFlaggedIf, T, F>,
    {
        self.reporting(|queue| {
            let plan = DeviceSelect::flagged_if(queue, queue.capacity(flags)?)?
                .for_inputs(input, flags)?;
            queue.selection(plan.max_items(), plan.temp_storage_bytes(), |temp, output, count| {
                plan.run(temp, input, flags, output, count, predicate)
            })
        })
    }
}
