//! Which accesses happen before which, as PTX's memory model has it.
//!
//! Within a block, only a barrier or a warp sync orders two threads; a shuffle or a vote does not. Between blocks it
//! takes a fence and then an atomic store on one side, and on the other an atomic load that sees it, which either
//! acquires or is followed by a fence. Both kinds of order chain.
//!
//! Each block has one logical time, which ticks at every barrier, warp sync and fence.

use crate::{Access, LANES};
use std::rc::Rc;

/// Threads whose accesses up to some time are known to be done. It follows their block's index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Block,
    Warp(u16),
    Thread(u16),
}

impl Scope {
    fn all_of(thread: u16) -> [Self; 3] {
        [Self::Block, Self::Warp(thread / LANES as u16), Self::Thread(thread)]
    }
}

type Entry = ((u32, Scope), u32);

/// A vector clock: the accesses that have been released to someone. Its entries are sorted.
#[derive(Clone, Default)]
pub(crate) struct Clock(Option<Rc<[Entry]>>);

impl Clock {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (None, Some(_)) => self.clone_from(other),
            (Some(own), Some(other)) if !Rc::ptr_eq(own, other) => {
                let mut entries = [&own[..], other].concat();
                entries.sort();
                entries.dedup_by(|later, earlier| {
                    earlier.1 = if later.0 == earlier.0 { later.1 } else { earlier.1 };
                    later.0 == earlier.0
                });
                self.0 = Some(entries.into());
            }
            _ => {}
        }
    }

    fn covers(&self, access: &Access) -> bool {
        let Some(entries) = &self.0 else { return false };
        let first = entries.partition_point(|((block, _), _)| *block < access.block);
        let mut of_block =
            entries[first..].iter().take_while(|((block, _), _)| *block == access.block);
        of_block.any(|((_, scope), time)| {
            access.time <= *time && Scope::all_of(access.thread).contains(scope)
        })
    }
}

/// When the threads of a block or a warp last met, and what they had acquired by then.
#[derive(Clone, Default)]
struct Met {
    time: u32,
    acquired: Clock,
}

#[derive(Clone, Default)]
struct Own {
    acquired: Clock,
    /// What its relaxed loads have seen, which its next fence acquires.
    seen: Vec<Clock>,
    /// What its last fence released, which its atomic stores carry.
    released: Clock,
}

/// What the threads of one block are ordered after.
pub(crate) struct Order {
    index: u32,
    now: u32,
    /// The time of the last fence by any thread.
    fenced: u32,
    block: Met,
    warps: Vec<Met>,
    threads: Vec<Own>,
}

impl Order {
    pub(crate) fn new(index: u32, threads: usize) -> Self {
        let (warps, threads) =
            (vec![Met::default(); threads / LANES], vec![Own::default(); threads]);
        Self { index, now: 1, fenced: 0, block: Met::default(), warps, threads }
    }

    pub(crate) fn now(&self) -> u32 {
        self.now
    }

    fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now - 1
    }

    /// Whether `earlier` happens before whatever `thread` does next.
    #[inline]
    pub(crate) fn precedes(&self, earlier: &Access, thread: u16) -> bool {
        let warp = &self.warps[usize::from(thread) / LANES];
        let in_block = earlier.thread == thread
            || earlier.time <= self.block.time
            || earlier.thread / LANES as u16 == thread / LANES as u16 && earlier.time <= warp.time;
        let is_acquired = || {
            let own = &self.threads[usize::from(thread)];
            [&self.block.acquired, &warp.acquired, &own.acquired]
                .iter()
                .any(|clock| clock.covers(earlier))
        };
        if earlier.block == self.index {
            // Only a fence can have released what came after the block's last barrier.
            in_block || earlier.time <= self.fenced && is_acquired()
        } else {
            is_acquired()
        }
    }

    pub(crate) fn sync_warp(&mut self, warp: usize) {
        self.warps[warp].time = self.tick();
        for thread in &mut self.threads[warp * LANES..][..LANES] {
            self.warps[warp].acquired.absorb(&std::mem::take(&mut thread.acquired));
        }
    }

    pub(crate) fn barrier(&mut self) {
        for warp in 0..self.warps.len() {
            self.sync_warp(warp);
            self.block.acquired.absorb(&std::mem::take(&mut self.warps[warp].acquired));
        }
        self.block.time = self.tick();
    }

    /// An atomic load by `thread` saw a store that carried `clock`.
    pub(crate) fn observe(&mut self, thread: u16, clock: Clock, acquires: bool) {
        let own = &mut self.threads[usize::from(thread)];
        if acquires {
            own.acquired.absorb(&clock);
        } else if !clock.is_empty() {
            own.seen.push(clock);
        }
    }

    pub(crate) fn fence(&mut self, thread: u16) {
        self.fenced = self.tick();
        let (warp, own) =
            (&self.warps[usize::from(thread) / LANES], &mut self.threads[usize::from(thread)]);
        own.seen.drain(..).for_each(|clock| own.acquired.absorb(&clock));

        let scopes = Scope::all_of(thread).map(|scope| (self.index, scope));
        own.released = Clock(Some(
            scopes.into_iter().zip([self.block.time, warp.time, self.fenced]).collect(),
        ));
        for acquired in [&self.block.acquired, &warp.acquired, &own.acquired] {
            own.released.absorb(acquired);
        }
    }

    /// What an atomic store by `thread` carries.
    pub(crate) fn released(&self, thread: u16) -> Clock {
        self.threads[usize::from(thread)].released.clone()
    }
}
