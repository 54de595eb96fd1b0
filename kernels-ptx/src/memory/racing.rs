//! Writes to items that other threads may be writing too.

use super::{Shared, SpanMut};
use crate::arch::atomic;
use crate::number::{Bits, Encoding, Number, Word};
use bytemuck::Pod;

/// An atomic addition of `f32` flushes subnormal numbers to zero. From this size on, none can change a sum or come of one.
const SAFE_F32: f32 = f32::MIN_POSITIVE * (1 << 26) as f32;

impl<T: Pod> SpanMut<T> {
    /// [`Self::set`] if it `is_wanted`, where any one of several items may land. It lands whole if it is a word of up to 8 bytes.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn set_racing_if(self, is_wanted: bool, index: u64, item: T) {
        if !(is_wanted & (index < self.len())) {
        } else if size_of::<T>() > 8 {
            self.set(index, item);
        } else {
            let mut bits = 0;
            bytemuck::bytes_of_mut(&mut bits)[..size_of::<T>()]
                .copy_from_slice(bytemuck::bytes_of(&item));
            const { assert!(size_of::<T>() == align_of::<T>()) };
            // SAFETY: the item is in the span, and aligned to its size.
            unsafe { atomic::store_low(self.start().add(index).address, size_of::<T>(), bits) }
        }
    }
}

impl<T: Number> SpanMut<T> {
    /// Replaces an item with `f` of it in one step, unless the span is too short. `f` may be called several times.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn update(self, index: u64, f: impl Fn(T) -> T) {
        if index < self.len() {
            let f = |bits| f(T::from_word(Word::truncate(bits))).to_word().into();
            // SAFETY: the item is in the span.
            unsafe { atomic::update(self.start().add(index).address, size_of::<T>(), f) }
        }
    }

    /// Adds to an item, if one instruction does that exactly. Returns whether there is nothing left to do.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn add_at_once(self, index: u64, value: T) -> bool {
        let (address, bits): (u64, u64) = (self.start().add(index).address, value.to_word().into());
        let single = f32::from_bits(bits as u32);
        // SAFETY: the item is in the span, and has the type of the instruction.
        unsafe {
            match (T::ENCODING, size_of::<T>()) {
                _ if index >= self.len() => {}
                (Encoding::F32, _) if single.abs() >= SAFE_F32 => atomic::add_f32(address, single),
                (Encoding::F64, _) => atomic::add_f64(address, f64::from_bits(bits)),
                (Encoding::Unsigned | Encoding::Signed, 4) => atomic::add_u32(address, bits as u32),
                (Encoding::Unsigned | Encoding::Signed, 8) => atomic::add_u64(address, bits),
                _ => return false,
            }
        }
        true
    }
}

impl Shared<u64> {
    /// Adds to an item, unless the array is too short. Both are integers, or both the bits of an `f64`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn add(self, index: u32, bits: u64, is_float: bool) {
        let address = self.start().add(index).address;
        // SAFETY: the item is in the array, and so are its halves.
        unsafe {
            if index >= self.len() {
            } else if is_float {
                atomic::shared_add_f64(address, f64::from_bits(bits));
            } else {
                // One addition of 64 bits would be a loop of compare and swap.
                let carries =
                    atomic::shared_fetch_add(address, bits as u32).overflowing_add(bits as u32).1;
                if let high @ 1.. = ((bits >> 32) as u32).wrapping_add(carries.into()) {
                    atomic::shared_add(address + 4, high);
                }
            }
        }
    }
}
