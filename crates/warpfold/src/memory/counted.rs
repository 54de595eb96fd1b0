//! An input whose length lives on the device.

use super::{Input, Loan, Output};
use crate::device::Backend;
use crate::fusion::Computed;
use crate::{Error, Result};

/// The first items of a buffer, as many as a count on the device says when the work runs. A count beyond
/// the buffer means all of it.
///
/// With it one primitive consumes what a select kept, with no host wait and within one CUDA graph. The
/// plan must allow for the whole buffer.
///
/// ```
/// use warpfold::{Counted, Emulator, Queue};
///
/// let queue = Queue::new(Emulator::new())?;
/// let (items, count) = (queue.upload(&[5, 1, 9])?, queue.upload(&[2_u64])?);
/// assert_eq!(queue.max(&Counted::new(&items, &count))?, Some(5));
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Counted<'a, I, C> {
    items: &'a I,
    count: &'a C,
}

impl<I, C> Clone for Counted<'_, I, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, C> Copy for Counted<'_, I, C> {}

impl<'a, I, C> Counted<'a, I, C> {
    /// The first `count[0]` of `items`. `count` must hold exactly one `u64`.
    pub fn new(items: &'a I, count: &'a C) -> Self {
        Self { items, count }
    }
}

impl<B: Backend, T, I: Input<B, T>, C: Input<B, u64>> Input<B, T> for Counted<'_, I, C> {
    fn capacity(&self) -> usize {
        self.items.capacity()
    }

    fn __lend<'a>(&'a self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        limited(
            argument,
            self.items.__lend(backend, argument)?,
            self.count.__lend(backend, "count")?,
        )
    }

    fn __computed(&self) -> Option<Computed<'_, B>> {
        let computed = self.items.__computed().filter(|computed| computed.count.is_none())?;
        Some(Computed { count: Some(self.count), ..computed })
    }
}

/// An output that a run closes up, with a place for the number of its items.
///
/// An evaluation, a scan, a sort and a top-k take one if their input is an expression with a [filter](crate::Expr::filter). The
/// count is that of all kept rows, even where the output holds fewer. As an input, it is a [`Counted`].
///
/// ```
/// # use warpfold::{*, expr::col};
/// # let queue = Queue::new(Emulator::new())?;
/// let x = queue.upload(&[5, 9, 2, 7])?;
/// let small = col(&x).filter(col(&x).lt(8));
/// let scan = DeviceScan::inclusive_sum::<i32, i32>(&queue, 4)?.for_input(&small)?;
/// let (mut temp, mut sums, mut count) = (queue.temp_storage(scan.temp_storage_bytes())?, queue.alloc(4)?, queue.alloc(1)?);
///
/// let mut output = CountedMut::new(&mut sums, &mut count);
/// scan.run(&mut temp, &small, &mut output)?;
/// assert_eq!(queue.download(&output)?, [5, 7, 14]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct CountedMut<'a, O, C> {
    items: &'a mut O,
    count: &'a mut C,
}

impl<'a, O, C> CountedMut<'a, O, C> {
    /// These `items`. `count` must hold exactly one `u64`.
    pub fn new(items: &'a mut O, count: &'a mut C) -> Self {
        Self { items, count }
    }
}

impl<B: Backend, T, O: Output<B, T>, C: Output<B, u64>> Input<B, T> for CountedMut<'_, O, C> {
    fn capacity(&self) -> usize {
        self.items.capacity()
    }

    fn __lend<'a>(&'a self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        limited(
            argument,
            self.items.__lend(backend, argument)?,
            self.count.__lend(backend, "count")?,
        )
    }
}

impl<B: Backend, T, O: Output<B, T>, C: Output<B, u64>> Output<B, T> for CountedMut<'_, O, C> {
    fn __lend_mut<'a>(&'a mut self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        limited(
            argument,
            self.items.__lend_mut(backend, argument)?,
            self.count.__lend_mut(backend, "count")?,
        )
    }
}

/// The loan of some `items` with their `count`.
fn limited<'a>(argument: &str, items: Loan<'a>, count: Loan<'a>) -> Result<Loan<'a>> {
    check_count(argument, count.len as u64, items.limit.or(count.limit).is_some())?;
    let ([items_guard, _], [count_guard, _]) = (items.guards, count.guards);
    Ok(Loan {
        limit: Some((count.address, count.owner)),
        owner: items.owner,
        guards: [items_guard, count_guard],
        ..Loan::new(items.address, items.len)
    })
}

/// Checks the count of an `argument`, given its length and whether either already has a count.
pub(crate) fn check_count(argument: &str, len: u64, is_nested: bool) -> Result<()> {
    Error::check_len("count", len, 1)?;
    if is_nested {
        return Err(Error::unsupported(format!(
            "`{argument}` is a `Counted` of a `Counted`; it can have one count"
        )));
    }
    Ok(())
}
