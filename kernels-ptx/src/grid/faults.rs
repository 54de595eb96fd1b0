//! How a kernel reports bad data that it has found on the device, and has carried on past.
//!
//! The record lies in host memory that the device can reach, so the host reads it with no copy once it has waited for the
//! stream. The first thread to claim it fills it in, and it stays so until the host clears it.

use crate::arch::{atomic, global};
use crate::memory::SpanMut;
use bytemuck::{Pod, Zeroable};

/// An argument that can hold bad data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[allow(missing_docs)]
pub enum Argument {
    Offsets,
    Begins,
    Ends,
    Lengths,
    Destinations,
    NeedleSegments,
    Ranks,
    Indices,
    Divisor,
}

/// One item that is not within its bounds.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Fault {
    /// Not zero once a thread has claimed the record. The rest is complete when its kernel has ended.
    pub claims: u32,
    /// An [`Argument`].
    pub argument: u16,
    /// 1 if the bits of `value` are those of an `i64`.
    pub is_signed: u16,
    /// Where the item is in the argument.
    pub position: u64,
    /// The item.
    pub value: u64,
    /// The least and the greatest that it may be.
    pub bounds: [u64; 2],
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Fault {}
// SAFETY: integers with no padding.
unsafe impl Pod for Fault {}

impl Fault {
    /// That of a `value` which is not in this `range`. The range may be empty.
    pub(crate) fn outside(
        argument: Argument,
        position: u64,
        value: (u64, bool),
        range: core::ops::Range<u64>,
    ) -> Self {
        Self::new(
            argument,
            position,
            value,
            if range.is_empty() { [1, 0] } else { [range.start, range.end - 1] },
        )
    }

    pub(crate) fn new(
        argument: Argument,
        position: u64,
        (value, is_signed): (u64, bool),
        bounds: [u64; 2],
    ) -> Self {
        Self {
            claims: 1,
            argument: argument as u16,
            is_signed: is_signed.into(),
            position,
            value,
            bounds,
        }
    }
}

/// The record of one launch.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Faults(pub SpanMut<Fault>);

impl Faults {
    /// Records `fault`, unless there is one already. Each call may cross the bus, so one thread should speak for many.
    #[inline(always)]
    pub(crate) fn report(self, fault: Fault) {
        assert!(self.0.len() != 0);
        global::excuse_races();
        // SAFETY: the record begins with this word. The load spares the bus an atomic for each later fault.
        if unsafe {
            atomic::load_u32(self.0.address()) == 0
                && atomic::fetch_increment_u32(self.0.address()) == 0
        } {
            let words: [u32; size_of::<Fault>() / 4] = bytemuck::cast(fault);
            (1..words.len()).for_each(|i| self.0.cast().set(i as u64, words[i]));
        }
    }
}
