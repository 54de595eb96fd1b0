//! Several steps in one launch, each of which waits for the whole of the one before.
//!
//! Blocks draw the *tasks* of all *phases* from one counter, in order. So whatever a block waits for belongs to a block
//! that is running. What a phase has found may decide which follows, and one that is left out costs nothing.

use crate::arch::{atomic, thread};
use crate::memory::{Shared, SharedCarver, SpanMut, Temp};
use bytemuck::{Pod, Zeroable};

/// One step of a launch.
pub(crate) struct Phase<C> {
    pub(crate) tasks: u32,
    pub(crate) is_last: bool,
    /// What its tasks share.
    pub(crate) context: C,
}

/// The counters of one launch, in scratch that starts as zero.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Phases {
    tickets: SpanMut<u32>,
    done: SpanMut<u64>,
}

/// How far a block has got. Flags are 0 or 1.
#[derive(Clone, Copy)]
#[repr(C)]
struct Progress {
    /// Its ticket, counted from the first of the phase.
    task: u32,
    tasks: u32,
    is_last: u32,
    repeats: u32,
    /// The tasks of all earlier phases.
    first: u32,
    /// How many tasks it has done and not yet reported.
    unreported: u32,
    padding: [u32; 2],
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Progress {}
// SAFETY: integers with no padding.
unsafe impl Pod for Progress {}

/// The shared memory of [`Phases`].
#[derive(Clone, Copy)]
pub struct Ticket<C> {
    progress: Shared<Progress>,
    context: Shared<C>,
    requests: Shared<u32>,
}

impl<C: Pod> Ticket<C> {
    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        Self { progress: carver.take(1), context: carver.take(1), requests: carver.take(1) }
    }

    /// That of the phase. Reading it again spares the registers that would keep it.
    pub(crate) fn context(self) -> C {
        self.context.nearest(0)
    }

    pub(crate) fn task(self) -> u32 {
        self.progress.nearest(0).task
    }

    /// Has the block come back to its task, and adds `count`, which is not 0, to its [`Self::repeats`]. Any threads may.
    pub(crate) fn repeat(self, count: u32) {
        // SAFETY: the word exists.
        unsafe { atomic::shared_add(self.requests.start().address, count) }
    }

    /// The sum of the counts with which the block has come back to its task.
    pub(crate) fn repeats(self) -> u32 {
        self.progress.nearest(0).repeats
    }

    fn enter(self, Phase { tasks, is_last, context }: Phase<C>, before: Progress) -> Progress {
        self.context.set(0, context);
        let (task, first) = (before.task - before.tasks, before.first + before.tasks);
        Progress { task, tasks, is_last: is_last.into(), first, ..before }
    }
}

impl Phases {
    /// A grid of one block does not use them.
    pub(crate) fn new(temp: &mut Temp) -> Self {
        Self { tickets: temp.zeroed(1), done: temp.zeroed(1) }
    }

    /// Has the grid `work` on each task of each phase, with a barrier between any two calls. Within a phase, a task may
    /// wait for earlier ones.
    ///
    /// One thread of each block asks for the `first` phase. Once a phase is done, the whole block may `review` it, and after a
    /// barrier that thread asks for the `next`. A block may get there much later than others, and must still get the same.
    ///
    /// # Safety
    ///
    /// The call must be all that the kernel does.
    #[inline(always)]
    pub(crate) unsafe fn each<C: Pod>(
        self,
        ticket: Ticket<C>,
        first: impl Fn() -> Phase<C>,
        (review, next): (impl Fn(C), impl Fn(C) -> Phase<C>),
        work: impl Fn(C, u32),
    ) {
        let round = |is_first: bool| {
            if thread::index() == 0 {
                let progress = if is_first {
                    ticket.enter(first(), Progress { task: self.draw(0), ..Progress::zeroed() })
                } else {
                    self.advance(ticket.progress.nearest(0), ticket.requests.nearest(0))
                };
                ticket.requests.set(0, 0);
                ticket.progress.set(0, self.wait(progress));
            }
            thread::barrier();
            let progress = ticket.progress.nearest(0);
            if progress.task >= progress.tasks {
                if progress.is_last != 0 {
                    return false;
                }
                let context = ticket.context();
                review(context);
                thread::barrier();
                if thread::index() == 0 {
                    ticket.progress.set(0, ticket.enter(next(context), progress));
                }
                thread::barrier();
            }
            let Progress { task, tasks, .. } = ticket.progress.nearest(0);
            if task < tasks {
                work(ticket.context(), task);
            }
            true
        };
        // SAFETY: the caller's promise. What outlasts a round is in shared memory, where all threads read the same.
        unsafe { thread::rounds(round) }
    }

    /// A ticket, which for a block on its own is the `next`.
    fn draw(self, next: u32) -> u32 {
        if thread::grid_size() == 1 {
            return next;
        }
        assert!(self.tickets.len() != 0 && self.done.len() != 0);
        // SAFETY: the word exists.
        unsafe { atomic::fetch_increment_u32(self.tickets.address()) }
    }

    fn has_waiters(now: Progress) -> bool {
        now.is_last == 0 && thread::grid_size() > 1
    }

    /// Releases the work that the block has done, if others will wait for it.
    fn report(self, now: Progress) -> Progress {
        if Self::has_waiters(now) && now.unreported != 0 {
            atomic::fence();
            // SAFETY: the first draw checked that the word exists.
            unsafe { atomic::fetch_add(self.done.address(), now.unreported.into()) };
        }
        Progress { unreported: 0, ..now }
    }

    /// Gets the block a new ticket, if it is done with the one that it has.
    fn advance(self, mut now: Progress, repeats: u32) -> Progress {
        if repeats != 0 {
            now.repeats += repeats;
        } else if now.task < now.tasks {
            let drawn = self.draw(now.first + now.task + 1);
            now.unreported += 1;
            // Near the end of a phase, the report is on its way before the ticket is back.
            if now.task + thread::grid_size() >= now.tasks {
                now = self.report(now);
            }
            (now.task, now.repeats) = (drawn - now.first, 0);
        }
        now
    }

    /// If the ticket is for a later phase, waits for the end of this one.
    fn wait(self, mut now: Progress) -> Progress {
        if Self::has_waiters(now) && now.task >= now.tasks {
            now = self.report(now);
            // SAFETY: the first draw checked that the word exists.
            while unsafe { atomic::acquire(self.done.address()) } < (now.first + now.tasks).into() {
                thread::pause();
            }
        }
        now
    }
}
