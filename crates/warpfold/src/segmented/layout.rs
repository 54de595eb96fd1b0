//! Where the segments of an input are.

use crate::call::{Call, Named};
use crate::{Backend, Error, Index, Input, Queue, Result};
use std::fmt;
use warpfold_kernels::memory::{IndexSpan, Span};
use warpfold_kernels::segments::{self as kernel, Faults};
use warpfold_kernels::tile::Length;

/// How an input is cut into segments: as rows, by offsets or by ranges. Segments may be empty and of any length. The work is
/// shared out by the amount of data, so a few huge segments or millions of tiny ones both fill the device.
///
/// Offsets and ranges are on the device, where they cannot be checked before a launch. One that is not within the input, or a
/// segment that ends before it begins, gives [`Error::BadData`] and unspecified results, and does no other harm.
///
/// ```
/// # use warpfold::*;
/// # let queue = Queue::new(Emulator::new())?;
/// let items = queue.upload(&[1, 2, 3, 4, 5, 6])?;
/// let sums = |segments| queue.download(&queue.segmented_sum::<i32, i32>(&items, segments)?);
///
/// let (offsets, begins, ends) = (queue.upload(&[0, 0, 2, 6])?, queue.upload(&[3, 0])?, queue.upload(&[6, 4])?);
/// assert_eq!(sums(Segments::rows(3))?, [6, 15]);
/// assert_eq!(sums(Segments::strided_rows(2, 4))?, [3, 11]);
/// assert_eq!(sums(Segments::offsets(&offsets))?, [0, 3, 18]);
/// assert_eq!(sums(Segments::ranges(&begins, &ends))?, [15, 10]);
/// # Ok::<(), Error>(())
/// ```
#[must_use]
pub struct Segments<'a, B, I = u32> {
    pub(crate) form: Form<'a, B, I>,
    pub(crate) count: Option<&'a dyn Input<B, u64>>,
}

pub(crate) enum Form<'a, B, I> {
    Rows { width: usize, stride: usize },
    Offsets(&'a dyn Input<B, I>),
    Ranges([&'a dyn Input<B, I>; 2]),
}

impl<B: Backend> Segments<'_, B> {
    /// Rows of `width` items, which must fill the input's buffer. Of a [`Counted`](crate::Counted) input, the whole rows count.
    pub fn rows(width: usize) -> Self {
        Self::strided_rows(width, width)
    }

    /// Rows that begin `stride` items apart, which is at least their `width`. The buffer may end anywhere in the gap after a row.
    pub fn strided_rows(width: usize, stride: usize) -> Self {
        Self { form: Form::Rows { width, stride }, count: None }
    }
}

impl<'a, B: Backend, I: Index> Segments<'a, B, I> {
    /// Segments from each offset to the next, as in CSR and Arrow: there is one more offset than segments. They need not begin at
    /// 0, nor end at the input's length.
    pub fn offsets(offsets: &'a impl Input<B, I>) -> Self {
        Self { form: Form::Offsets(offsets), count: None }
    }

    /// Segments from each begin up to its end. They may come in any order and leave gaps. They may overlap for a reduction, as the
    /// input of a copy, and as the sorted keys of a search; elsewhere that gives unspecified values.
    pub fn ranges(begins: &'a impl Input<B, I>, ends: &'a impl Input<B, I>) -> Self {
        Self { form: Form::Ranges([begins, ends]), count: None }
    }

    /// Only the first `count[0]` segments, as the device has that when the work runs. A count beyond them means all. The results
    /// of the others are left alone, and their bounds may hold anything.
    pub fn counted(self, count: &'a impl Input<B, u64>) -> Self {
        Self { count: Some(count), ..self }
    }

    /// How many there are at most in a buffer of `items`.
    pub(crate) fn capacity(&self, (argument, items): Named<usize>) -> Result<usize> {
        match self.form {
            Form::Rows { width: 0, .. } => {
                Err(Error::invalid("width", 0, "at least 1; offsets can describe empty rows"))
            }
            Form::Rows { width, stride } if stride < width => {
                Err(Error::invalid("stride", stride, format!("at least the width, {width}")))
            }
            Form::Rows { width, stride } if (1..width).contains(&(items % stride)) => {
                let needed = format!("whole rows of {width} items, {stride} apart");
                Err(Error::invalid(argument, format_args!("{items} items long"), needed))
            }
            Form::Rows { stride, .. } => Ok(items.div_ceil(stride)),
            Form::Offsets(offsets) => offsets.capacity().checked_sub(1).ok_or_else(|| {
                Error::invalid(
                    "offsets",
                    format_args!("empty"),
                    "one item longer than the number of segments",
                )
            }),
            Form::Ranges([begins, ends]) => Error::check_parallel(
                ("ends", ends.capacity() as u64),
                ("begins", begins.capacity() as u64),
            )
            .map(|()| begins.capacity()),
        }
    }

    /// Whether any of so many `items` may be outside them all.
    pub(crate) fn may_leave_gaps(&self, items: u64) -> bool {
        let fills = |width: usize| items.is_multiple_of(width as u64);
        self.count.is_some()
            || !matches!(self.form, Form::Rows { width, stride } if width == stride && fills(width))
    }

    /// How many count among so many `items`, for which counts on the device may have to be read.
    pub(crate) fn len(&self, queue: &Queue<B>, items: u64) -> Result<u64> {
        let len = match self.form {
            Form::Rows { width, stride } => {
                kernel::Segments::rows_in(items, [width as u64, stride as u64])
            }
            Form::Offsets(offsets) => queue.len(("offsets", offsets))?.saturating_sub(1),
            Form::Ranges([begins, ends]) => queue.common_len(("begins", begins), ("ends", ends))?,
        };
        let counts = self.count.map_or(Ok(Vec::new()), |count| queue.read(count))?;
        Ok(counts.into_iter().fold(len, u64::min))
    }

    /// Checks them as arguments of a `call`, for an input of so many `items`.
    pub(super) fn lend(
        &self,
        call: &mut Call<'a, B>,
        (argument, items): Named<Length>,
        faults: Faults,
    ) -> Result<kernel::Segments> {
        self.capacity((argument, items.most() as usize))?;
        let mut bounds = |argument, bounds| {
            call.input::<I>(argument, bounds)
                .map(|bounds| (IndexSpan::new(bounds.source), bounds.count))
        };
        let segments = match self.form {
            // The stride matters only between rows, and so stays within the input.
            Form::Rows { width, stride } => kernel::Segments::rows(
                items,
                [width, stride].map(|len| items.most().clamp(1, len as u64)),
                faults,
            ),
            Form::Offsets(offsets) => {
                kernel::Segments::offsets(items, bounds("offsets", offsets)?, faults)
            }
            Form::Ranges([begins, ends]) => kernel::Segments::ranges(
                items,
                [bounds("begins", begins)?, bounds("ends", ends)?],
                faults,
            ),
        };
        Ok(segments.counted(self.count.map_or(Ok(Span::EMPTY), |count| call.count(count))?))
    }
}

impl<B, I> Clone for Segments<'_, B, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, I> Copy for Segments<'_, B, I> {}

impl<B, I> Clone for Form<'_, B, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, I> Copy for Form<'_, B, I> {}

impl<B: Backend, I> fmt::Debug for Segments<'_, B, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Segments");
        match self.form {
            Form::Rows { width, stride } => fields.field("width", &width).field("stride", &stride),
            Form::Offsets(offsets) => fields.field("offsets", &offsets.capacity()),
            Form::Ranges([begins, _]) => fields.field("ranges", &begins.capacity()),
        };
        fields.finish_non_exhaustive()
    }
}
