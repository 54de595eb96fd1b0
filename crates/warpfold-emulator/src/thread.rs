//! A thread's view of the launch: where it is, and how it waits for others.
//!
//! Every function here panics outside a kernel.

use crate::state::{BlockState, Mail};
use crate::{Fault, LANES};
use corosensei::Yielder;
use std::cell::Cell;
use std::panic::Location;

pub(crate) type Site = &'static Location<'static>;

/// Why a thread hands control back to the scheduler.
pub(crate) enum Stop {
    /// It is about to make an atomic access, where another thread's work could be seen.
    Atomic,
    Spin,
    Shuffle(Site),
    WarpSync(Site),
    Barrier(Site),
    Fault(Box<Fault>),
}

pub(crate) struct Thread<'a> {
    pub(crate) index: u32,
    pub(crate) block: &'a BlockState<'a>,
    pub(crate) yielder: &'a Yielder<(), Stop>,
}

thread_local! {
    static CURRENT: Cell<*const ()> = const { Cell::new(std::ptr::null()) };
}

/// Forgets the current thread when it stops running, by a return or by unwinding.
struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        CURRENT.set(std::ptr::null());
    }
}

impl Thread<'_> {
    pub(crate) fn run(&self, kernel: &dyn Fn()) {
        CURRENT.set(std::ptr::from_ref(self).cast());
        let _running = Running;
        kernel();
    }

    pub(crate) fn with<R>(f: impl FnOnce(&Thread<'_>) -> R) -> R {
        // SAFETY: the pointer is null except while the thread it names is running, and that thread
        // lives on its coroutine's stack below this call.
        let thread = unsafe { CURRENT.get().cast::<Thread<'_>>().as_ref() };
        f(thread.expect("a kernel function was called outside a launch"))
    }

    pub(crate) fn stop(&self, why: Stop) {
        let current = CURRENT.replace(std::ptr::null());
        self.yielder.suspend(why);
        CURRENT.set(current);
    }

    pub(crate) fn fail(&self, fault: Fault) -> ! {
        self.stop(Stop::Fault(Box::new(fault)));
        unreachable!("the scheduler never resumes a thread that faulted")
    }
}

/// The thread's index in its block.
pub fn index() -> u32 {
    Thread::with(|thread| thread.index)
}

/// The block's index in the grid.
pub fn block_index() -> u32 {
    Thread::with(|thread| thread.block.index)
}

/// Threads in a block.
pub fn block_size() -> u32 {
    Thread::with(|thread| thread.block.grid.launch.threads)
}

/// Blocks in the grid.
pub fn grid_size() -> u32 {
    Thread::with(|thread| thread.block.grid.launch.blocks)
}

/// Waits until every thread of the block has reached this same call.
#[track_caller]
pub fn barrier() {
    let site = Location::caller();
    Thread::with(|thread| thread.stop(Stop::Barrier(site)));
}

/// Waits until all lanes of the warp have reached this same call, and orders their accesses to memory.
#[track_caller]
pub fn sync_warp() {
    let site = Location::caller();
    Thread::with(|thread| thread.stop(Stop::WarpSync(site)));
}

/// Marks one round of a loop that waits for another block.
pub fn pause() {
    Thread::with(|thread| thread.stop(Stop::Spin));
}

/// Waits until all lanes of the warp have reached this same call, and shows `pick` their values.
#[track_caller]
fn exchange(value: u32, pick: impl FnOnce(&Mail) -> u32) -> u32 {
    let site = Location::caller();
    Thread::with(|thread| {
        let mail = &thread.block.mail[thread.index as usize / LANES];
        mail.borrow_mut().sent[thread.index as usize % LANES] = value;
        thread.stop(Stop::Shuffle(site));
        pick(&mail.borrow())
    })
}

/// The value that lane `source` passed, or the caller's own if there is no such lane.
#[track_caller]
pub fn shuffle(value: u32, source: u32) -> u32 {
    exchange(value, |mail| mail.delivered.get(source as usize).copied().unwrap_or(value))
}

/// One bit for each lane of the warp that voted true.
#[track_caller]
pub fn ballot(vote: bool) -> u32 {
    exchange(vote.into(), |mail| mail.votes)
}
