//! Several steps in one launch, each of which waits for the whole of the one before.
//!
//! Blocks draw the *tasks* of all *phases* from one counter, in order. So whatever a block waits for belongs to a block
//! that is running. A phase that turns out not to be needed costs nothing, as a launch would.

use crate::arch::{atomic, thread};
use crate::memory::{Shared, SharedCarver, SpanMut, Temp};
use bytemuck::Pod;

/// A count of finished work, in scratch that starts as zero.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Arrivals(SpanMut<u64>);

impl Arrivals {
    pub(crate) fn new(temp: &mut Temp) -> Self {
        Self(temp.zeroed(1))
    }

    /// Adds to the count, and returns it. It releases what the block did before its last barrier.
    fn add(self, count: u32) -> u64 {
        assert!(self.0.len() != 0);
        atomic::fence();
        // SAFETY: the word exists.
        unsafe { atomic::fetch_add(self.0.address(), count.into()) + u64::from(count) }
    }

    fn wait_for(self, count: u64) {
        // SAFETY: `add` came first, and checked that the word exists.
        while unsafe { atomic::acquire(self.0.address()) } < count {
            thread::pause();
        }
    }

    /// Whether every other block has made this call. If so, the caller sees all that they did before it.
    pub(crate) fn is_last_block(self, answer: Shared<u32>) -> bool {
        thread::barrier();
        if thread::index() == 0 {
            answer.set(0, (self.add(1) == thread::grid_size().into()).into());
            atomic::fence();
        }
        thread::barrier();
        answer.nearest(0) != 0
    }
}

/// The counters of one launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Phases {
    tickets: SpanMut<u32>,
    done: Arrivals,
}

/// The shared memory of [`Phases`], with a context `C` that all tasks share.
#[derive(Clone, Copy)]
pub struct Ticket<C> {
    /// The block's phase and task, and how many there are of each.
    drawn: Shared<[u32; 4]>,
    /// How many of its tasks the block has yet to report.
    unreported: Shared<u32>,
    context: Shared<C>,
}

impl<C: Pod> Ticket<C> {
    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        Self { drawn: carver.take(1), unreported: carver.take(1), context: carver.take(1) }
    }
}

impl Phases {
    pub(crate) fn new(temp: &mut Temp) -> Self {
        Self { tickets: temp.zeroed(1), done: Arrivals::new(temp) }
    }

    /// Has the grid `work` on each phase and task, with a barrier between any two calls. Within a phase, a task may wait
    /// for earlier ones. One thread calls `begin`, which gives the number of phases, that of tasks in each, and the context.
    ///
    /// # Safety
    ///
    /// The call must be all that the kernel does.
    #[inline(always)]
    pub(crate) unsafe fn each<C: Pod>(
        self,
        ticket: Ticket<C>,
        begin: impl Fn() -> (u32, u32, C),
        work: impl Fn(u32, u32, C),
    ) {
        let round = |is_first: bool| {
            if thread::index() == 0 {
                if is_first {
                    let (phases, tasks, context) = begin();
                    // The other blocks would only ever wait.
                    let phases = if thread::block_index() < tasks { phases } else { 0 };
                    ticket.drawn.set(0, [0, 0, phases, tasks]);
                    ticket.unreported.set(0, 0);
                    ticket.context.set(0, context);
                }
                self.draw(ticket);
            }
            thread::barrier();
            let [phase, task, phases, _] = ticket.drawn.nearest(0);
            if phase < phases {
                work(phase, task, ticket.context.nearest(0));
            }
            phase < phases
        };
        // SAFETY: the caller's promise. What outlasts a round is in shared memory, where all threads read the same.
        unsafe { thread::rounds(round) }
    }

    /// Draws the next task, and waits until its phase may begin.
    fn draw<C>(self, ticket: Ticket<C>) {
        assert!(self.tickets.len() != 0);
        let ([previous, _, phases, tasks], mut unreported) =
            (ticket.drawn.nearest(0), ticket.unreported.nearest(0));
        if phases == 0 {
            return;
        }
        // SAFETY: the word exists.
        let drawn = unsafe { atomic::fetch_increment_u32(self.tickets.address()) };
        let phase = drawn / tasks;
        if phase != previous && previous + 1 < phases {
            self.done.add(core::mem::take(&mut unreported));
            self.done.wait_for(if phase < phases { (phase * tasks).into() } else { 0 });
        }
        ticket.drawn.set(0, [phase, drawn - phase * tasks, phases, tasks]);
        ticket.unreported.set(0, unreported + 1);
    }
}
