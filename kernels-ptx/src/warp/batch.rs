//! The items that a warp holds in registers at one time.
//!
//! A *run* is a few consecutive items that one lane loads with vector instructions. A *row* is 32
//! consecutive runs, one for each lane, and a *batch* is up to four consecutive rows.

use super::{LANES, lane};
use crate::arch::{global, math};
use crate::memory::{Global, widest_access};
use bytemuck::Pod;
use core::marker::PhantomData;

/// The most a lane holds of one input, unless a single item is larger.
const LANE_BYTES: usize = 64;
pub(super) const MOST_ROWS: usize = 4;

/// How a batch is laid out.
pub trait Shape {
    /// Items in a run: a power of two up to 16.
    const RUN: u32;
    /// Rows in a batch.
    const ROWS: u32;
    /// Items in a batch.
    const ITEMS: u32 = Self::ROWS * LANES * Self::RUN;

    /// Where this lane's run of `row` begins in the batch.
    fn run_start(row: u32) -> u32 {
        (row * LANES + lane()) * Self::RUN
    }
}

/// The shape that suits items of type `A` side by side with items of type `B`.
///
/// A batch of single bytes has `BYTE_ROWS`: a select has too few registers for four rows of them.
pub struct ShapeOf<A, B = (), const BYTE_ROWS: usize = 2>(PhantomData<(A, B)>);

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

impl<A, B, const BYTE_ROWS: usize> Shape for ShapeOf<A, B, BYTE_ROWS> {
    const RUN: u32 = {
        // Just long enough to make whole 16-byte vectors of the wider item.
        let size = larger(size_of::<A>(), size_of::<B>());
        let mut run = 16 / widest_access(size);
        while run > 1 && run * size > LANE_BYTES {
            run /= 2;
        }
        run as u32
    };
    const ROWS: u32 = {
        let fit = LANE_BYTES / (Self::RUN as usize * larger(size_of::<A>(), size_of::<B>()));
        let most = if Self::RUN == 16 { BYTE_ROWS } else { MOST_ROWS };
        if fit > most { most as u32 } else { larger(fit, 1) as u32 }
    };
}

/// One bit for each item that a lane holds: bit `i` of word `row`.
pub type Mask = [u32; MOST_ROWS];

/// Stable Rust cannot size an array by `S`. Every index is a constant once loops are unrolled, so
/// the part in use becomes registers and the rest vanishes.
#[repr(C)]
union Registers<T: Copy> {
    item: T,
    words: [u32; LANE_BYTES / 4],
}

impl<T: Pod> Registers<T> {
    #[inline(always)]
    fn zeroed() -> Self {
        // SAFETY: both fields are plain data.
        unsafe { core::mem::zeroed() }
    }

    /// Stretch `index` of those that are `len` values of `U` long, where `U` is `T` or `u32`.
    #[inline(always)]
    fn part<U: Pod>(&self, index: u32, len: usize) -> &[U] {
        assert!((index as usize + 1) * len * size_of::<U>() <= size_of::<Self>());
        // SAFETY: the union is initialised, aligned for both types, and large enough.
        unsafe {
            core::slice::from_raw_parts(
                (&raw const *self).cast::<U>().add(index as usize * len),
                len,
            )
        }
    }

    #[inline(always)]
    fn part_mut<U: Pod>(&mut self, index: u32, len: usize) -> &mut [U] {
        assert!((index as usize + 1) * len * size_of::<U>() <= size_of::<Self>());
        // SAFETY: as in `part`.
        unsafe {
            core::slice::from_raw_parts_mut(
                (&raw mut *self).cast::<U>().add(index as usize * len),
                len,
            )
        }
    }
}

/// One lane's items of one row.
pub(crate) struct Run<T: Pod, S> {
    registers: Registers<T>,
    shape: PhantomData<S>,
}

impl<T: Pod, S: Shape> core::ops::Deref for Run<T, S> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.registers.part(0, S::RUN as usize)
    }
}

/// One lane's part of a batch.
pub struct Batch<T: Pod, S> {
    registers: Registers<T>,
    shape: PhantomData<S>,
}

impl<T: Pod, S: Shape> Batch<T, S> {
    const RUN_BYTES: usize = S::RUN as usize * size_of::<T>();

    /// The size of the vectors that a run is loaded with, and so the alignment it needs.
    const VECTOR: usize = widest_access(Self::RUN_BYTES);

    /// Whether a run that starts at `start` can be loaded with vectors.
    pub(super) fn is_aligned(start: Global<T>) -> bool {
        start.address.is_multiple_of(Self::VECTOR as u64)
    }

    /// Whether any buffer of `T` has an item in its first run where vectors can start.
    pub(super) const ALWAYS_ALIGNS: bool = align_of::<T>() >= widest_access(size_of::<T>());

    /// How many items from `start` on come before the first aligned one. Less than a run, and
    /// meaningless if no item is aligned.
    pub(crate) fn items_to_alignment(start: Global<T>) -> u32 {
        // Solves `start + items * unit * odd = 0` modulo the vector size; odd^4 = 1 modulo 16.
        let unit = widest_access(size_of::<T>()) as u32;
        let odd = size_of::<T>() as u32 / unit % 16;
        (start.address as u32).wrapping_neg() % 16 / unit * odd.pow(3)
            % (Self::VECTOR as u32 / unit)
    }

    /// Copies a run. Narrow items move as opaque words, or each would get a register of its own for as
    /// long as the batch lives.
    #[inline(always)]
    fn copy_run(from: &Registers<T>, from_row: u32, into: &mut Registers<T>, into_row: u32) {
        if align_of::<T>() < 4 && Self::RUN_BYTES.is_multiple_of(4) {
            let words = Self::RUN_BYTES / 4;
            for i in 0..words {
                into.part_mut(into_row, words)[i] = math::opaque(from.part(from_row, words)[i]);
            }
        } else {
            into.part_mut::<T>(into_row, S::RUN as usize)
                .copy_from_slice(from.part(from_row, S::RUN as usize));
        }
    }

    /// This lane's items of `row`.
    #[inline(always)]
    pub(crate) fn run(&self, row: u32) -> Run<T, S> {
        let mut run = Run { registers: Registers::zeroed(), shape: PhantomData };
        Self::copy_run(&self.registers, row, &mut run.registers, 0);
        run
    }

    /// The same as a function of the place in the run.
    #[inline(always)]
    pub(crate) fn items(&self, row: u32) -> impl Fn(u32) -> T {
        let run = self.run(row);
        move |i| run[i as usize]
    }

    /// Loads each row's run with vectors, from `start` plus `offset` of the row.
    ///
    /// # Safety
    ///
    /// Each of those runs must be readable and aligned.
    #[inline(always)]
    pub(super) unsafe fn load_runs(start: Global<T>, offset: impl Fn(u32) -> u32) -> Self {
        let mut registers = Registers::zeroed();
        for row in (0..S::ROWS).filter(|_| size_of::<T>() > 0) {
            let bytes = bytemuck::cast_slice_mut::<T, u8>(registers.part_mut(row, S::RUN as usize));
            // SAFETY: the caller's promise.
            unsafe { global::read(start.add(offset(row).into()).address, bytes, Self::VECTOR) };
        }
        Self { registers, shape: PhantomData }
    }

    /// Loads each item singly, from `start` plus `offset` of its row and its place in the run.
    ///
    /// # Safety
    ///
    /// Each of those items must be readable.
    #[inline(always)]
    pub(super) unsafe fn load_items(start: Global<T>, offset: impl Fn(u32, u32) -> u32) -> Self {
        let mut registers = Registers::zeroed();
        for row in 0..S::ROWS {
            let mut run = Registers::zeroed();
            for i in 0..S::RUN {
                // SAFETY: the caller's promise.
                run.part_mut(i, 1)[0] = unsafe { start.add(offset(row, i).into()).read() };
            }
            Self::copy_run(&run, 0, &mut registers, row);
        }
        Self { registers, shape: PhantomData }
    }
}
