//! Checked access to global and shared memory. A fault names the caller's line.
//!
//! Every function here panics outside a kernel.

use crate::order::Clock;
use crate::state::{SPINS_TO_DEADLOCK, Store};
use crate::thread::{Site, Stop, Thread};
use crate::{Access, AccessKind, Fault, Space};
use std::panic::Location;

/// Some bytes, and the alignment that an access to them needs.
#[derive(Clone, Copy)]
struct Bytes {
    space: Space,
    address: u64,
    len: usize,
    align: usize,
}

impl Bytes {
    fn atomic(space: Space, address: u64, len: usize) -> Self {
        Self { space, address, len, align: len }
    }
}

impl Thread<'_> {
    /// Checks that the bytes exist, and returns the index of their region if they are global.
    fn locate(&self, Bytes { space, address, len, align }: Bytes, writes: bool) -> Option<usize> {
        let (end, regions) = (address.saturating_add(len as u64), self.block.grid.launch.regions);
        let problem = match space {
            _ if !address.is_multiple_of(align as u64) => "misaligned",
            Space::Shared if end <= self.block.shared.len() as u64 => return None,
            Space::Shared => "out-of-bounds shared",
            Space::Global => match regions
                .iter()
                .position(|r| r.address <= address && end <= r.address + r.bytes)
            {
                Some(region) if writes && !regions[region].writable => "read-only global",
                Some(region) => return Some(region),
                None => "out-of-bounds global",
            },
        };
        self.fail(Fault::Access {
            block: self.block.index,
            thread: self.index,
            problem,
            address,
            bytes: len,
        })
    }

    fn now(&self, kind: AccessKind, site: Site) -> Access {
        let time = self.block.order.borrow().now();
        Access { kind, block: self.block.index, thread: self.index as u16, site, time }
    }

    /// Checks and records an access, and returns a pointer that is valid for it.
    fn access(&self, bytes: Bytes, kind: AccessKind, site: Site) -> *mut u8 {
        let (Bytes { space, address, len, .. }, grid) = (bytes, self.block.grid);
        let (pointer, shadow, start) = match self.locate(bytes, kind.writes()) {
            None => (
                self.block.shared[address as usize..].as_ptr().cast_mut().cast(),
                Some(&self.block.shadow),
                0,
            ),
            Some(index) => {
                let (region, pointer) = (
                    grid.launch.regions[index],
                    std::ptr::with_exposed_provenance_mut(address as usize),
                );
                (pointer, region.writable.then(|| &grid.shadows[index]), region.address & !3)
            }
        };
        let Some(shadow) = shadow else { return pointer };

        let (second, order) = (self.now(kind, site), self.block.order.borrow());
        let range = ((address - start) as usize, len);
        let recorded = shadow
            .borrow_mut()
            .record(range, second, |earlier| order.precedes(earlier, second.thread));
        drop(order);
        match recorded.map_err(|first| Fault::Race { space, address, first, second }) {
            Err(race) if space == Space::Shared => self.fail(race),
            Err(race) => drop(grid.race.set(race)),
            Ok(()) => {}
        }
        pointer
    }

    /// Lets other threads run, then accesses `N` bytes in one step.
    fn atomic<const N: usize>(
        &self,
        space: Space,
        address: u64,
        kind: AccessKind,
        site: Site,
    ) -> *mut [u8; N] {
        self.stop(Stop::Atomic);
        self.access(Bytes::atomic(space, address, N), kind, site).cast()
    }

    /// Under some seeds it mostly returns the oldest store that is news to this thread rather than the latest, as a
    /// relaxed load may. That shows a kernel what a GPU with hundreds of resident blocks would. It catches up once the
    /// whole grid has waited for long.
    fn load(&self, address: u64, acquires: bool, site: Site) -> u64 {
        // SAFETY: the pointer is valid for this access.
        let latest = u64::from_ne_bytes(unsafe {
            *self.atomic(Space::Global, address, AccessKind::AtomicRead, site)
        });
        let (grid, stores) = (self.block.grid, self.block.grid.stores.borrow());
        let Some(stores) = stores.get(&address) else { return latest };
        let is_stuck = grid.spins.get() > SPINS_TO_DEADLOCK / 8;
        let lags = grid.lagging && !is_stuck && grid.rng.borrow_mut().u8(..) != 0;
        let (mut order, thread) = (self.block.order.borrow_mut(), self.index as u16);
        let news =
            stores.iter().rev().take_while(|store| lags && !order.precedes(&store.access, thread));
        let stale = news.skip(1).last();
        order.observe(thread, stale.unwrap_or(&stores[stores.len() - 1]).clock.clone(), acquires);
        stale.map_or(latest, |store| store.value)
    }

    /// Notes a store that the thread has just made, which passes on `clock` along with what the thread has released.
    fn stored(&self, address: u64, value: u64, mut clock: Clock, site: Site) {
        clock.absorb(&self.block.order.borrow().released(self.index as u16));
        let store = Store { access: self.now(AccessKind::AtomicWrite, site), value, clock };
        self.block.grid.stores.borrow_mut().entry(address).or_default().push(store);
        self.block.grid.spins.set(0);
    }
}

/// Fills `into` from an address that must be a multiple of `align`.
#[track_caller]
pub fn read(space: Space, address: u64, into: &mut [u8], align: usize) {
    let (bytes, site) = (Bytes { space, address, len: into.len(), align }, Location::caller());
    let from = Thread::with(|thread| thread.access(bytes, AccessKind::Read, site));
    // SAFETY: `access` found these bytes in shared memory or in a region that the launch vouched for.
    unsafe { from.copy_to(into.as_mut_ptr(), into.len()) }
}

/// Fills `into` from the launch's [`Computed`](crate::Computed), if that has this `input`.
pub fn compute(input: u32, address: u64, into: &mut [u8]) -> Option<u32> {
    Thread::with(|thread| (thread.block.grid.launch.computed)(input, address, into))
}

/// Copies `from` to an address that must be a multiple of `align`.
#[track_caller]
pub fn write(space: Space, address: u64, from: &[u8], align: usize) {
    let (bytes, site) = (Bytes { space, address, len: from.len(), align }, Location::caller());
    let into = Thread::with(|thread| thread.access(bytes, AccessKind::Write, site));
    // SAFETY: `access` found these bytes in shared memory, which is cells, or in a writable region.
    unsafe { into.copy_from(from.as_ptr(), from.len()) }
}

/// Checks that a byte of global memory exists. A prefetch is no access, so it cannot race.
pub fn prefetch(address: u64) {
    Thread::with(|thread| thread.locate(Bytes::atomic(Space::Global, address, 1), false));
}

/// Atomically replaces the `N` bytes at `address`, and returns the old ones. It neither releases nor acquires.
#[track_caller]
pub fn update<const N: usize>(
    space: Space,
    address: u64,
    f: impl FnOnce([u8; N]) -> [u8; N],
) -> [u8; N] {
    let site = Location::caller();
    let bytes = Thread::with(|thread| thread.atomic(space, address, AccessKind::AtomicWrite, site));
    // SAFETY: the pointer is valid for this access.
    unsafe { bytes.replace(f(*bytes)) }
}

/// Atomically reads the latest `N` bytes at `address`. It acquires nothing, even with a fence.
#[track_caller]
pub fn peek<const N: usize>(space: Space, address: u64) -> [u8; N] {
    let site = Location::caller();
    // SAFETY: the pointer is valid for this access.
    unsafe { *Thread::with(|thread| thread.atomic(space, address, AccessKind::AtomicRead, site)) }
}

/// A store that other blocks may be waiting for. It releases what came before this thread's last [`fence`].
#[track_caller]
pub fn store_relaxed(address: u64, value: u64) {
    update(Space::Global, address, |_| value.to_ne_bytes());
    let site = Location::caller();
    Thread::with(|thread| thread.stored(address, value, Clock::default(), site));
}

/// An addition that is both a [`load_relaxed`] of the latest value and a [`store_relaxed`]. It passes on what the earlier
/// stores and additions released.
#[track_caller]
pub fn fetch_add_relaxed(address: u64, value: u64) -> u64 {
    let add = |old| u64::from_ne_bytes(old).wrapping_add(value).to_ne_bytes();
    let old = u64::from_ne_bytes(update(Space::Global, address, add));
    let site = Location::caller();
    Thread::with(|thread| {
        let latest = |stores: &Vec<Store>| Some(stores.last()?.clock.clone());
        let clock =
            thread.block.grid.stores.borrow().get(&address).and_then(latest).unwrap_or_default();
        thread.block.order.borrow_mut().observe(thread.index as u16, clock.clone(), false);
        thread.stored(address, old.wrapping_add(value), clock, site);
    });
    old
}

/// A load of a word that other blocks write with [`store_relaxed`]. It may be stale. This thread's next [`fence`]
/// acquires what that store released.
#[track_caller]
pub fn load_relaxed(address: u64) -> u64 {
    let site = Location::caller();
    Thread::with(|thread| thread.load(address, false, site))
}

/// The same, but it acquires at once.
#[track_caller]
pub fn load_acquire(address: u64) -> u64 {
    let site = Location::caller();
    Thread::with(|thread| thread.load(address, true, site))
}

/// A fence that acquires and releases for the whole device.
pub fn fence() {
    Thread::with(|thread| thread.block.order.borrow_mut().fence(thread.index as u16));
}

/// Lets this launch race on global memory, for input that is allowed to give unspecified values.
pub fn excuse_races() {
    Thread::with(|thread| thread.block.grid.excuses_races.set(true));
}
