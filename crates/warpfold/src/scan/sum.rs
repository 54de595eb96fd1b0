//! Running sums.

use super::DeviceScan;
use super::launch::Run;
use crate::device::{Function, code};
use crate::fusion::{for_input, unless_filtered};
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Input, Number, Output, Queue, Result, SumOf, Temp};
use warpfold_kernels::scan::Form;
use warpfold_kernels::table::scan as table;

plan! {
    /// The plan of [`DeviceScan::inclusive_sum`].
    InclusiveSum<T, S = T> where [T: Number, S: SumOf<T>] has Function<table::Sum<T, S>>
}

plan! {
    /// The plan of [`DeviceScan::exclusive_sum`].
    ExclusiveSum<T, S = T> where [T: Number, S: SumOf<T>] has Function<table::Sum<T, S>>
}

impl<B: Backend> DeviceScan<B> {
    /// Plans to give each item the sum of those up to and including it. The sums have the type `S`: `T` itself or its
    /// [wide kin](Number::Wide). Integers wrap.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceScan::inclusive_sum::<u8, u64>(&queue, 3)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (input, mut sums) = (queue.upload(&[200, 100, 250])?, queue.alloc(3)?);
    ///
    /// plan.run(&mut temp, &input, &mut sums)?;
    /// assert_eq!(queue.download(&sums)?, [200, 300, 550]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn inclusive_sum<T: Number, S: SumOf<T>>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<InclusiveSum<B, T, S>> {
        Plan::scan::<()>(queue, max_items, code!(B, table::sum::<T, S>())).map(InclusiveSum::new)
    }

    /// Plans to give each item the sum of those before it, so the first gets 0. The types are as for
    /// [`inclusive_sum`](Self::inclusive_sum).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceScan::exclusive_sum::<i64, i64>(&queue, 3)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (input, mut sums) = (queue.upload(&[5_000_000_000, 7, 1])?, queue.alloc(3)?);
    ///
    /// plan.run(&mut temp, &input, &mut sums)?;
    /// assert_eq!(queue.download(&sums)?, [0, 5_000_000_000, 5_000_000_007]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn exclusive_sum<T: Number, S: SumOf<T>>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<ExclusiveSum<B, T, S>> {
        Plan::scan::<()>(queue, max_items, code!(B, table::sum::<T, S>())).map(ExclusiveSum::new)
    }
}

impl<B: Backend, T: Number, S: SumOf<T>> InclusiveSum<B, T, S> {
    for_input!(input: T => |_| unless_filtered(input));

    /// Enqueues the scan. `output` is as long as `input`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_sum::<u32, u32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut sums = queue.alloc(3)?;
    /// plan.run(&mut temp, &queue.upload(&[3, 1, 4])?, &mut sums)?;
    /// assert_eq!(queue.download(&sums)?, [3, 4, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, S>,
    ) -> Result<()> {
        Run::new(self.plan(), temp, ("input", input), ("output", output), Form::inclusive(None))?
            .launch_sum()
    }

    /// Enqueues a scan in which `initial` comes before the first item, such as the total of an earlier batch.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_sum::<u32, u32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut sums = queue.alloc(3)?;
    /// plan.run_with_initial(&mut temp, &queue.upload(&[3, 1, 4])?, &mut sums, 100)?;
    /// assert_eq!(queue.download(&sums)?, [103, 104, 108]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_with_initial(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, S>,
        initial: S,
    ) -> Result<()> {
        Run::new(
            self.plan(),
            temp,
            ("input", input),
            ("output", output),
            Form::inclusive(Some(initial)),
        )?
        .launch_sum()
    }
}

impl<B: Backend, T: SumOf<T>> InclusiveSum<B, T, T> {
    /// Enqueues a scan that replaces `items` with their sums.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_sum::<u32, u32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut items = queue.upload(&[3, 1, 4])?;
    /// plan.run_in_place(&mut temp, &mut items)?;
    /// assert_eq!(queue.download(&items)?, [3, 4, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
    ) -> Result<()> {
        Run::in_place(self.plan(), temp, ("items", items), Form::inclusive(None))?.launch_sum()
    }
}

impl<B: Backend, T: Number, S: SumOf<T>> ExclusiveSum<B, T, S> {
    for_input!(input: T => |_| unless_filtered(input));

    /// Enqueues the scan. `output` is as long as `input`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_sum::<u32, u32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut sums = queue.alloc(3)?;
    /// plan.run(&mut temp, &queue.upload(&[3, 1, 4])?, &mut sums)?;
    /// assert_eq!(queue.download(&sums)?, [0, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, S>,
    ) -> Result<()> {
        self.run_with_initial(temp, input, output, S::zeroed())
    }

    /// Enqueues a scan in which `initial` comes before the first item, such as the total of an earlier batch.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_sum::<u32, u32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut sums = queue.alloc(3)?;
    /// plan.run_with_initial(&mut temp, &queue.upload(&[3, 1, 4])?, &mut sums, 100)?;
    /// assert_eq!(queue.download(&sums)?, [100, 103, 104]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_with_initial(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, S>,
        initial: S,
    ) -> Result<()> {
        Run::new(self.plan(), temp, ("input", input), ("output", output), Form::exclusive(initial))?
            .launch_sum()
    }

    /// Enqueues the scan, and writes the sum of all the items to `total`, which is one item.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_sum::<u32, u32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (mut sums, mut total) = (queue.alloc(3)?, queue.alloc(1)?);
    /// plan.run_with_total(&mut temp, &queue.upload(&[3, 1, 4])?, &mut sums, &mut total)?;
    /// assert_eq!(queue.download(&sums)?, [0, 3, 4]);
    /// assert_eq!(queue.download(&total)?, [8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_with_total(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, S>,
        total: &mut impl Output<B, S>,
    ) -> Result<()> {
        let form = Form::exclusive(S::zeroed());
        Run::new(self.plan(), temp, ("input", input), ("output", output), form)?
            .with_total(total)?
            .launch_sum()
    }

    /// Enqueues a scan that turns counts into offsets, as CSR and Arrow have them: the total follows the last sum.
    /// `offsets` is one item longer than `counts`. Of a [`Counted`](crate::Counted) input, the total follows the last
    /// sum that counts.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_sum::<u32, u32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut offsets = queue.alloc(4)?;
    /// plan.run_offsets(&mut temp, &queue.upload(&[3, 0, 4])?, &mut offsets)?;
    /// assert_eq!(queue.download(&offsets)?, [0, 3, 3, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_offsets(
        &self,
        temp: &mut impl Temp<B>,
        counts: &impl Input<B, T>,
        offsets: &mut impl Output<B, S>,
    ) -> Result<()> {
        let form = Form::exclusive(S::zeroed()).with_total_appended();
        Run::new(self.plan(), temp, ("counts", counts), ("offsets", offsets), form)?.launch_sum()
    }
}

impl<B: Backend, T: SumOf<T>> ExclusiveSum<B, T, T> {
    /// Enqueues a scan that replaces `items` with their sums.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_sum::<u32, u32>(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut items = queue.upload(&[3, 1, 4])?;
    /// plan.run_in_place(&mut temp, &mut items)?;
    /// assert_eq!(queue.download(&items)?, [0, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
    ) -> Result<()> {
        Run::in_place(self.plan(), temp, ("items", items), Form::exclusive(T::zeroed()))?
            .launch_sum()
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceScan::inclusive_sum`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let sums = queue.inclusive_sum::<f32, f32>(&queue.upload(&[0.5, 1.5, 2.0])?)?;
    /// assert_eq!(queue.download(&sums)?, [0.5, 2.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn inclusive_sum<T: Number, S: SumOf<T>>(
        &self,
        input: &impl Input<B, T>,
    ) -> Result<Buffer<B, S>> {
        self.reporting(|queue| {
            let plan =
                DeviceScan::inclusive_sum(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.result_of(
                (plan.max_items(), queue.kept(("input", input))?),
                plan.temp_storage_bytes(),
                |temp, output| plan.run(temp, input, output),
            )
        })
    }

    /// [`DeviceScan::exclusive_sum`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let sums = queue.exclusive_sum::<f32, f32>(&queue.upload(&[0.5, 1.5, 2.0])?)?;
    /// assert_eq!(queue.download(&sums)?, [0.0, 0.5, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn exclusive_sum<T: Number, S: SumOf<T>>(
        &self,
        input: &impl Input<B, T>,
    ) -> Result<Buffer<B, S>> {
        self.reporting(|queue| {
            let plan =
                DeviceScan::exclusive_sum(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.result_of(
                (plan.max_items(), queue.kept(("input", input))?),
                plan.temp_storage_bytes(),
                |temp, output| plan.run(temp, input, output),
            )
        })
    }

    /// [`ExclusiveSum::run_offsets`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let offsets = queue.offsets_from_counts::<u8, u64>(&queue.upload(&[200, 0, 100])?)?;
    /// assert_eq!(queue.download(&offsets)?, [0, 200, 200, 300]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn offsets_from_counts<T: Number, S: SumOf<T>>(
        &self,
        counts: &impl Input<B, T>,
    ) -> Result<Buffer<B, S>> {
        self.reporting(|queue| {
            let plan =
                DeviceScan::exclusive_sum(queue, queue.capacity(counts)?)?.for_input(counts)?;
            let lengths = (plan.max_items() + 1, queue.kept(("counts", counts))? + 1);
            queue.result_of(lengths, plan.temp_storage_bytes(), |temp, offsets| {
                plan.run_offsets(temp, counts, offsets)
            })
        })
    }
}
