//! Scans with any operator.

use super::DeviceScan;
use super::launch::Run;
use crate::device::{Function, code};
use crate::fusion::{for_input, unless_filtered};
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Compiled, Input, Output, Queue, Reducer, Result, Temp, kind};
use bytemuck::Pod;
use warpfold_kernels::kinds;
use warpfold_kernels::scan::Form;

plan! {
    /// The plan of [`DeviceScan::inclusive_scan`].
    InclusiveScan<T, R> where [T: Pod, R: Reducer<T>] has Function<kinds::Scan<T, R>>
}

plan! {
    /// The plan of [`DeviceScan::exclusive_scan`].
    ExclusiveScan<T, R> where [T: Pod, R: Reducer<T>] has Function<kinds::Scan<T, R>>
}

impl<B: Backend> DeviceScan<B> {
    /// Plans to give each item the total of those up to and including it. The operator is [`Plus`](crate::Plus), an
    /// [`Extreme`](crate::Extreme) or any associative one of your own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// /// The map x -> a x + b, and one such map after another.
    /// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    /// #[repr(C)]
    /// struct Then;
    ///
    /// impl Reducer<[i32; 2]> for Then {
    ///     fn combine(&self, [a, b]: [i32; 2], [c, d]: [i32; 2]) -> [i32; 2] {
    ///         [a * c, b * c + d]
    ///     }
    /// }
    ///
    /// warpfold::kernels! { Scan([i32; 2], Then); }
    ///
    /// let plan = DeviceScan::inclusive_scan(&queue, 3)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (maps, mut output) = (queue.upload(&[[2, 1], [3, 0], [1, 5]])?, queue.alloc(3)?);
    ///
    /// plan.run(&mut temp, &maps, &mut output, Then)?;
    /// assert_eq!(queue.download(&output)?, [[2, 1], [6, 3], [6, 8]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn inclusive_scan<T: Pod, R>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<InclusiveScan<B, T, R>>
    where
        R: Reducer<T> + Compiled<kind::Scan, T>,
    {
        Plan::scan::<()>(queue, max_items, code!(B, kind::Scan::__images::<T, R>().0))
            .map(InclusiveScan::new)
    }

    /// Plans to give each item the total of an initial value and of the items before it. The operator is as for
    /// [`inclusive_scan`](Self::inclusive_scan).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let plan = DeviceScan::exclusive_scan(&queue, 4)?;
    /// let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (prices, mut best) = (queue.upload(&[7.0, f32::NAN, 9.0, 4.0])?, queue.alloc(4)?);
    ///
    /// plan.run(&mut temp, &prices, &mut best, Extreme::max(), 0.0)?;
    /// assert_eq!(queue.download(&best)?, [0.0, 7.0, 7.0, 9.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn exclusive_scan<T: Pod, R>(
        queue: &Queue<B>,
        max_items: usize,
    ) -> Result<ExclusiveScan<B, T, R>>
    where
        R: Reducer<T> + Compiled<kind::Scan, T>,
    {
        Plan::scan::<()>(queue, max_items, code!(B, kind::Scan::__images::<T, R>().0))
            .map(ExclusiveScan::new)
    }
}

impl<B: Backend, T: Pod, R: Reducer<T>> InclusiveScan<B, T, R> {
    for_input!(input: T => |_| unless_filtered(input));

    /// Enqueues the scan. `output` is as long as `input`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_scan(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut least = queue.alloc(3)?;
    /// plan.run(&mut temp, &queue.upload(&[3, 1, 4])?, &mut least, Extreme::min())?;
    /// assert_eq!(queue.download(&least)?, [3, 1, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
        reducer: R,
    ) -> Result<()> {
        Run::new(self.plan(), temp, ("input", input), ("output", output), Form::inclusive(None))?
            .launch(reducer)
    }

    /// Enqueues a scan in which `initial` comes before the first item, such as the last result of an earlier batch.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_scan(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut sums = queue.alloc(3)?;
    /// plan.run_with_initial(&mut temp, &queue.upload(&[3, 1, 4])?, &mut sums, Plus, 100)?;
    /// assert_eq!(queue.download(&sums)?, [103, 104, 108]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_with_initial(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<()> {
        let form = Form::inclusive(Some(initial));
        Run::new(self.plan(), temp, ("input", input), ("output", output), form)?.launch(reducer)
    }

    /// Enqueues a scan that replaces `items` with the results.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::inclusive_scan(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut items = queue.upload(&[3, 1, 4])?;
    /// plan.run_in_place(&mut temp, &mut items, Extreme::min())?;
    /// assert_eq!(queue.download(&items)?, [3, 1, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        reducer: R,
    ) -> Result<()> {
        Run::in_place(self.plan(), temp, ("items", items), Form::inclusive(None))?.launch(reducer)
    }
}

impl<B: Backend, T: Pod, R: Reducer<T>> ExclusiveScan<B, T, R> {
    for_input!(input: T => |_| unless_filtered(input));

    /// Enqueues the scan. `output` is as long as `input`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_scan(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut least = queue.alloc(3)?;
    /// plan.run(&mut temp, &queue.upload(&[3, 1, 4])?, &mut least, Extreme::min(), 9)?;
    /// assert_eq!(queue.download(&least)?, [9, 3, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<()> {
        Run::new(self.plan(), temp, ("input", input), ("output", output), Form::exclusive(initial))?
            .launch(reducer)
    }

    /// Enqueues the scan, and writes the total of `initial` and all the items to `total`, which is one item.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_scan(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let (mut sums, mut total) = (queue.alloc(3)?, queue.alloc(1)?);
    /// plan.run_with_total(&mut temp, &queue.upload(&[3, 1, 4])?, &mut sums, &mut total, Plus, 100)?;
    /// assert_eq!(queue.download(&sums)?, [100, 103, 104]);
    /// assert_eq!(queue.download(&total)?, [108]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_with_total(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
        total: &mut impl Output<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<()> {
        let form = Form::exclusive(initial);
        Run::new(self.plan(), temp, ("input", input), ("output", output), form)?
            .with_total(total)?
            .launch(reducer)
    }

    /// Enqueues a scan that replaces `items` with the results.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// # let plan = DeviceScan::exclusive_scan(&queue, 8)?;
    /// # let mut temp = queue.temp_storage(plan.temp_storage_bytes())?;
    /// let mut items = queue.upload(&[3, 1, 4])?;
    /// plan.run_in_place(&mut temp, &mut items, Extreme::min(), 9)?;
    /// assert_eq!(queue.download(&items)?, [9, 3, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(
        &self,
        temp: &mut impl Temp<B>,
        items: &mut impl Output<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<()> {
        Run::in_place(self.plan(), temp, ("items", items), Form::exclusive(initial))?
            .launch(reducer)
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceScan::inclusive_scan`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let greatest = queue.inclusive_scan(&queue.upload(&[3, 1, 4])?, Extreme::max())?;
    /// assert_eq!(queue.download(&greatest)?, [3, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn inclusive_scan<T: Pod, R>(
        &self,
        input: &impl Input<B, T>,
        reducer: R,
    ) -> Result<Buffer<B, T>>
    where
        R: Reducer<T> + Compiled<kind::Scan, T>,
    {
        self.reporting(|queue| {
            let plan =
                DeviceScan::inclusive_scan(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.result_of(
                (plan.max_items(), queue.kept(("input", input))?),
                plan.temp_storage_bytes(),
                |temp, output| plan.run(temp, input, output, reducer),
            )
        })
    }

    /// [`DeviceScan::exclusive_scan`] in one call.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let greatest = queue.exclusive_scan(&queue.upload(&[3, 1, 4])?, Extreme::max(), 0)?;
    /// assert_eq!(queue.download(&greatest)?, [0, 3, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn exclusive_scan<T: Pod, R>(
        &self,
        input: &impl Input<B, T>,
        reducer: R,
        initial: T,
    ) -> Result<Buffer<B, T>>
    where
        R: Reducer<T> + Compiled<kind::Scan, T>,
    {
        self.reporting(|queue| {
            let plan =
                DeviceScan::exclusive_scan(queue, queue.capacity(input)?)?.for_input(input)?;
            queue.result_of(
                (plan.max_items(), queue.kept(("input", input))?),
                plan.temp_storage_bytes(),
                |temp, output| plan.run(temp, input, output, reducer, initial),
            )
        })
    }
}
