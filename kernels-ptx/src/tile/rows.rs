//! Registers whose number only the launch knows. A *row* is an item for each of some threads.

/// Rows are used in whole batches of so many, which have one test.
pub(crate) const BATCH_ROWS: usize = 4;

/// One thread's part of a row.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) index: usize,
    pub(crate) place: u32,
    pub(crate) has_item: bool,
}

/// A thread's rows: its place in the `first`, how far apart they are, and how many places from there on are `left`.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub(crate) first: u32,
    pub(crate) step: u32,
    pub(crate) left: u32,
}

impl Rows {
    /// Calls `f` with each batch among the `most` rows that begins within `reach` of the first, and with the first in any case.
    #[inline(always)]
    pub(crate) fn each_batch(self, most: u32, reach: u32, mut f: impl FnMut([Row; BATCH_ROWS])) {
        let row = |index: usize| {
            let ahead = index as u32 * self.step;
            Row { index, place: self.first + ahead, has_item: ahead < self.left }
        };
        for batch in 0..most as usize / BATCH_ROWS {
            if batch != 0 && (batch * BATCH_ROWS) as u32 * self.step >= reach {
                break;
            }
            f(core::array::from_fn(|i| row(batch * BATCH_ROWS + i)));
        }
    }

    /// The same, a row at a time.
    #[inline(always)]
    pub(crate) fn each(self, most: u32, reach: u32, mut f: impl FnMut(Row)) {
        self.each_batch(
            most,
            reach,
            #[inline(always)]
            |rows| (0..BATCH_ROWS).for_each(|i| f(rows[i])),
        );
    }
}
