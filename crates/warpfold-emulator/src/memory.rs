//! Checked access to global and shared memory.
//!
//! Every function here panics outside a kernel.

use crate::Fault;
use crate::scheduler::SPINS_TO_DEADLOCK;
use crate::thread::{Stop, Thread};

/// Where an address points.
#[derive(Clone, Copy, Debug)]
pub enum Space {
    /// The launch's regions.
    Global,
    /// The block's shared memory, whose first byte is at address 0.
    Shared,
}

impl Thread<'_> {
    /// Checks an access, and returns a pointer that is valid for it.
    fn locate(
        &self,
        space: Space,
        address: u64,
        bytes: usize,
        align: usize,
        write: bool,
    ) -> *mut u8 {
        let fail = |problem| -> ! {
            let (block, thread) = (self.block.index, self.index);
            self.fail(Fault::Access { block, thread, problem, address, bytes })
        };
        if address & (align as u64 - 1) != 0 {
            fail("misaligned");
        }
        let end = address.saturating_add(bytes as u64);
        match space {
            Space::Shared => match self.block.shared.get(address as usize..end as usize) {
                Some(cells) => cells.as_ptr().cast_mut().cast(),
                None => fail("out-of-bounds shared"),
            },
            Space::Global => {
                let mut regions = self.block.grid.launch.regions.iter();
                match regions.find(|r| r.address <= address && end <= r.address + r.bytes) {
                    Some(region) if write && !region.writable => fail("read-only global"),
                    Some(_) => std::ptr::with_exposed_provenance_mut(address as usize),
                    None => fail("out-of-bounds global"),
                }
            }
        }
    }
}

/// Fills `into` from an address that must be a multiple of `align`.
pub fn read(space: Space, address: u64, into: &mut [u8], align: usize) {
    let from = Thread::with(|thread| thread.locate(space, address, into.len(), align, false));
    // SAFETY: `locate` found these bytes in shared memory or in a region that the launch vouched for.
    unsafe { from.copy_to(into.as_mut_ptr(), into.len()) }
}

/// Copies `from` to an address that must be a multiple of `align`.
pub fn write(space: Space, address: u64, from: &[u8], align: usize) {
    let into = Thread::with(|thread| thread.locate(space, address, from.len(), align, true));
    // SAFETY: `locate` found these bytes in shared memory, which is cells, or in a writable region.
    unsafe { into.copy_from(from.as_ptr(), from.len()) }
}

/// Lets other threads run, then replaces the `N` bytes at `address` in one step. Returns the old ones.
pub fn update<const N: usize>(
    space: Space,
    address: u64,
    f: impl FnOnce([u8; N]) -> [u8; N],
) -> [u8; N] {
    Thread::with(|thread| thread.stop(Stop::Interleave));
    let mut old = [0; N];
    read(space, address, &mut old, N);
    write(space, address, &f(old), N);
    old
}

/// A store that other blocks may be waiting for.
pub fn store_relaxed(address: u64, value: u64) {
    update(Space::Global, address, |_| value.to_ne_bytes());
    Thread::with(|thread| {
        let grid = thread.block.grid;
        grid.first_stores.borrow_mut().entry(address).or_insert(value);
        grid.spins.set(0);
    });
}

/// A load of a word that other blocks write with [`store_relaxed`].
///
/// Under some seeds it mostly returns the first value stored rather than the latest, as a relaxed
/// load may. That shows a kernel what a GPU with hundreds of resident blocks would. It catches up
/// once the whole grid has waited for long.
pub fn load_relaxed(address: u64) -> u64 {
    let stale = Thread::with(|thread| {
        thread.stop(Stop::Interleave);
        let grid = thread.block.grid;
        let is_stuck = grid.spins.get() > SPINS_TO_DEADLOCK / 8;
        let lags = grid.lagging && !is_stuck && grid.rng.borrow_mut().u8(..) != 0;
        lags.then(|| grid.first_stores.borrow().get(&address).copied()).flatten()
    });
    let mut latest = [0; 8];
    read(Space::Global, address, &mut latest, 8);
    stale.unwrap_or(u64::from_ne_bytes(latest))
}
