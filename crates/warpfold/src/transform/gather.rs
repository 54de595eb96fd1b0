//! Items or rows by their indices.

use super::{DeviceTransform, Indexed};
use crate::device::code;
use crate::fusion::for_input;
use crate::pairs::pieces_of;
use crate::plan::{Plan, plan};
use crate::{Backend, Buffer, Error, Index, Input, Output, Queue, Result, Temp};
use bytemuck::Pod;
use warpfold_kernels::table::transform as table;
use warpfold_kernels::tile::Length;
use warpfold_kernels::transform::{self as kernel, Filler};

plan! {
    /// The plan of [`DeviceTransform::gather`] and [`DeviceTransform::gather_rows`].
    Gather<T, I = u32> where [T: Pod, I: Index] has Indexed<kernel::Gather<I::__Unsigned>>
}

impl<B: Backend> DeviceTransform<B> {
    /// Plans to write `table[indices[i]]` to `output[i]`, for at most `max_items` indices. An item is any `Pod` type.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (table, indices) = (queue.upload(&[10, 20, 30])?, queue.upload(&[2, -1, 0])?);
    /// assert_eq!(queue.download(&queue.gather_or(&table, &indices, 99)?)?, [30, 99, 10]);
    /// assert!(matches!(queue.gather(&table, &indices), Err(Error::BadData { position: 1, value: -1, .. })));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn gather<T: Pod, I: Index>(queue: &Queue<B>, max_items: usize) -> Result<Gather<B, T, I>> {
        Self::gather_rows(queue, max_items, 1)
    }

    /// The same for a table of rows of `width` items: each index names a whole row.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (embeddings, tokens) = (queue.upload(&[0.0, 0.5, 1.0, 1.5])?, queue.upload(&[1, 1, 0])?);
    /// assert_eq!(queue.download(&queue.gather_rows(&embeddings, 2, &tokens)?)?, [1.0, 1.5, 1.0, 1.5, 0.0, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn gather_rows<T: Pod, I: Index>(
        queue: &Queue<B>,
        max_items: usize,
        width: usize,
    ) -> Result<Gather<B, T, I>> {
        Plan::indexed::<T>(
            queue,
            (max_items, width),
            (width, 0),
            code!(B, table::gather::<I::__Unsigned>()),
        )
        .map(Gather::new)
    }
}

impl<B: Backend, T: Pod, I: Index> Gather<B, T, I> {
    for_input!(indices: I);

    /// Enqueues the gather. `output` has an item or a row for each index.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        table: &impl Input<B, T>,
        indices: &impl Input<B, I>,
        output: &mut impl Output<B, T>,
    ) -> Result<()> {
        self.enqueue(temp, (table, indices), output, None)
    }

    /// The same, but "no index", which is all ones, gives the `default` or a row of it. That may have up to 512 bytes.
    pub fn run_or(
        &self,
        temp: &mut impl Temp<B>,
        table: &impl Input<B, T>,
        indices: &impl Input<B, I>,
        output: &mut impl Output<B, T>,
        default: T,
    ) -> Result<()> {
        self.enqueue(temp, (table, indices), output, Some(default))
    }

    fn enqueue(
        &self,
        temp: &mut impl Temp<B>,
        (table, indices): (&impl Input<B, T>, &impl Input<B, I>),
        output: &mut impl Output<B, T>,
        default: Option<T>,
    ) -> Result<()> {
        default.map(|_| pieces_of::<T>()).transpose()?;
        let (plan, width, mut call) =
            (self.plan(), self.plan().kernels.size as u64, self.plan().begin(temp)?);
        let ((indices, len), table) =
            (plan.indices(&mut call, indices)?, call.input("table", table)?);
        if !table.source.len().is_multiple_of(width) {
            return Err(Error::invalid(
                "table",
                format_args!("{} items long", table.source.len()),
                format!("whole rows of {width} items"),
            ));
        }
        let output = call.output_of(len.saturating_mul(width), "output", output)?;
        let (table, filler) = (
            (table.source.cast(), Length::of(&table), width),
            Filler::new(bytemuck::cast_slice(default.as_slice())),
        );
        let launch = kernel::Gather::launch(
            call.resources().0,
            table,
            [width * size_of::<T>() as u64; 2],
            (indices, filler),
            output.cast(),
        );
        // SAFETY: all are from this call.
        unsafe { call.launch(plan.kernels.function, &launch) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceTransform::gather`] in one call.
    pub fn gather<T: Pod, I: Index>(
        &self,
        table: &impl Input<B, T>,
        indices: &impl Input<B, I>,
    ) -> Result<Buffer<B, T>> {
        self.gathered((table, indices), 1, None)
    }

    /// The same with a `default` for "no index".
    pub fn gather_or<T: Pod, I: Index>(
        &self,
        table: &impl Input<B, T>,
        indices: &impl Input<B, I>,
        default: T,
    ) -> Result<Buffer<B, T>> {
        self.gathered((table, indices), 1, Some(default))
    }

    /// [`DeviceTransform::gather_rows`] in one call.
    pub fn gather_rows<T: Pod, I: Index>(
        &self,
        table: &impl Input<B, T>,
        width: usize,
        indices: &impl Input<B, I>,
    ) -> Result<Buffer<B, T>> {
        self.gathered((table, indices), width, None)
    }

    /// The same with a row of the `default` for "no index".
    pub fn gather_rows_or<T: Pod, I: Index>(
        &self,
        table: &impl Input<B, T>,
        width: usize,
        indices: &impl Input<B, I>,
        default: T,
    ) -> Result<Buffer<B, T>> {
        self.gathered((table, indices), width, Some(default))
    }

    fn gathered<T: Pod, I: Index>(
        &self,
        (table, indices): (&impl Input<B, T>, &impl Input<B, I>),
        width: usize,
        default: Option<T>,
    ) -> Result<Buffer<B, T>> {
        self.reporting(|queue| {
            let plan = DeviceTransform::gather_rows(queue, queue.capacity(indices)?, width)?
                .for_input(indices)?;
            let lengths = (
                plan.max_items().saturating_mul(width),
                queue.len(("indices", indices))?.saturating_mul(width as u64),
            );
            queue.result_of(lengths, 0, |temp, output| {
                plan.enqueue(temp, (table, indices), output, default)
            })
        })
    }
}
