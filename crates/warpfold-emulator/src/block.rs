//! One resident block: its threads, and who among them waits for whom.

use crate::state::{BlockState, Grid};
use crate::thread::{Site, Stop, Thread};
use crate::{Fault, LANES};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use fastrand::Rng;
use std::rc::Rc;

/// Threads that wait at one call.
#[derive(Default)]
struct Meeting {
    arrived: usize,
    site: Option<Site>,
}

impl Meeting {
    /// Whether this thread was the last of `expected`.
    fn arrive(&mut self, site: Site, expected: usize, block: u32) -> Result<bool, Fault> {
        let first = *self.site.get_or_insert(site);
        if !std::ptr::eq(first, site) && first != site {
            return Err(Fault::Divergence { block, site });
        }
        self.arrived += 1;
        let complete = self.arrived == expected;
        if complete {
            *self = Self::default();
        }
        Ok(complete)
    }
}

struct Warp {
    /// One bit for each lane that can run.
    ready: u32,
    meeting: Meeting,
    /// Whether it has been in a waiting loop since its last barrier.
    waits: bool,
    /// Whether a lane is about to make an atomic access.
    contends: bool,
}

pub(crate) struct Block<'a> {
    threads: Vec<Coroutine<(), Stop, (), DefaultStack>>,
    state: Rc<BlockState<'a>>,
    warps: Vec<Warp>,
    barrier: Meeting,
    unfinished: usize,
}

impl<'a> Block<'a> {
    pub(crate) fn start(index: u32, grid: &'a Grid<'a>, stacks: &mut Vec<DefaultStack>) -> Self {
        let size = grid.launch.threads as usize;
        let state = Rc::new(BlockState::new(index, grid));

        let threads = stacks.drain(stacks.len() - size..).zip(0..).map(|(stack, index)| {
            let block = Rc::clone(&state);
            let body =
                move |yielder: &_, ()| Thread { index, block: &block, yielder }.run(grid.kernel);
            // SAFETY: the closure borrows for `'a`, and the block that owns the coroutine is neither
            // leaked nor able to outlive `'a`.
            unsafe { Coroutine::with_stack_unchecked(stack, body) }
        });
        let threads = threads.collect();
        let warps = (0..size / LANES)
            .map(|_| Warp { ready: !0, meeting: Meeting::default(), waits: false, contends: false })
            .collect();
        Self { threads, state, warps, barrier: Meeting::default(), unfinished: size }
    }

    pub(crate) fn index(&self) -> u32 {
        self.state.index
    }

    pub(crate) fn finished(&self) -> bool {
        self.unfinished == 0
    }

    pub(crate) fn into_stacks(self) -> impl Iterator<Item = DefaultStack> {
        self.threads.into_iter().map(Coroutine::into_stack)
    }

    /// The first warp from `start` on that can run. A block with none is stuck for good.
    pub(crate) fn ready_warp(&self, start: usize) -> Result<usize, Fault> {
        let count = self.warps.len();
        let ready =
            (0..count).map(|i| (start + i) % count).find(|&warp| self.warps[warp].ready != 0);
        ready.ok_or_else(|| {
            let site = self.warps.iter().find_map(|warp| warp.meeting.site).or(self.barrier.site);
            Fault::Divergence {
                block: self.index(),
                site: site.expect("a stuck thread waits somewhere"),
            }
        })
    }

    /// Runs each ready lane to its next stop, in an order from `rng`. Returns whether the warp has more to do
    /// right away.
    pub(crate) fn step(&mut self, warp: usize, rng: &mut Rng) -> Result<bool, Fault> {
        let (ready, block) = (self.warps[warp].ready, self.index());
        let mut spinning = false;
        // Only an atomic can tell the order without a race, so only there is it worth a full shuffle.
        let flip = rng.usize(..LANES);
        let mut lanes: [usize; LANES] = std::array::from_fn(|lane| lane ^ flip);
        if std::mem::take(&mut self.warps[warp].contends) {
            rng.shuffle(&mut lanes);
        }
        for lane in lanes.into_iter().filter(|lane| ready >> lane & 1 == 1) {
            let own = &mut self.warps[warp];
            own.ready &= !(1 << lane);
            match self.threads[warp * LANES + lane].resume(()) {
                CoroutineResult::Return(()) => self.unfinished -= 1,
                CoroutineResult::Yield(Stop::Atomic) => {
                    own.ready |= 1 << lane;
                    own.contends = true;
                }
                CoroutineResult::Yield(Stop::Spin) => {
                    own.ready |= 1 << lane;
                    spinning = true;
                }
                CoroutineResult::Yield(Stop::WarpSync(site)) => {
                    if own.meeting.arrive(site, LANES, block)? {
                        self.state.order.borrow_mut().sync_warp(warp);
                        own.ready = !0;
                    }
                }
                CoroutineResult::Yield(Stop::Shuffle(site)) => {
                    if own.meeting.arrive(site, LANES, block)? {
                        self.state.mail[warp].borrow_mut().deliver();
                        own.ready = !0;
                    }
                }
                CoroutineResult::Yield(Stop::Barrier(site)) => {
                    if self.barrier.arrive(site, self.threads.len(), block)? {
                        self.state.order.borrow_mut().barrier();
                        self.warps
                            .iter_mut()
                            .for_each(|warp| (warp.ready, warp.waits) = (!0, false));
                    }
                }
                CoroutineResult::Yield(Stop::Fault(fault)) => return Err(*fault),
            }
        }
        self.warps[warp].waits |= spinning;
        let waits = self.warps[warp].waits;
        self.state.grid.spins.update(|spins| if waits { spins + u32::from(spinning) } else { 0 });
        Ok(!spinning && self.warps[warp].ready != 0)
    }
}
