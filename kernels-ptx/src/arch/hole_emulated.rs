//! The emulator side of `hole_ptx.rs`.

use warpfold_emulator::{Space, memory};

#[track_caller]
pub(crate) unsafe fn read<const N: u32>(address: u64, into: &mut [u8]) -> u32 {
    if let Some(kept) = memory::compute(N, address, into) {
        return kept;
    }
    memory::read(Space::Global, address, into, into.len());
    u32::MAX
}

pub(crate) unsafe fn prefetch<const N: u32>(address: u64) {
    if memory::compute(N, address, &mut []).is_none() {
        memory::prefetch(address);
    }
}
