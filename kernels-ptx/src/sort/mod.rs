//! Radix sort, with digits of eight bits. It is stable, and does only the work that its keys need.
//!
//! [`RadixSort`] takes these steps, as phases of one launch:
//!
//! 1. It *counts* every digit, and from those histograms makes a `Plan`.
//! 2. It makes a *pass* for each planned digit, from the lowest. A digit that does not vary is left out. Often a few of the
//!    highest already cut the keys into *groups* that fit in shared memory, and then the others are left out too.
//! 3. It finds the *bounds* of tiles that hold whole groups. If one turns out too large, it makes passes for all digits.
//! 4. It *finishes* those tiles in shared memory, or else copies the result to the output if it is not there yet.
//!
//! A short input takes only the last step, or goes to [`Enumerate`]. Integers of one or two bytes, without values, are
//! counted and then written out again by [`Expand`]. Larger values and users' keys are sorted through indices, with
//! [`Extract`] and [`Gather`].

mod count;
mod enumerate;
mod expand;
mod extract;
mod finish;
mod gather;
mod pass;
mod plan;
mod tuning;

pub use enumerate::Enumerate;
pub use expand::Expand;
pub use extract::Extract;
pub use gather::{Gather, Indices};
pub use tuning::Request;

use crate::block;
use crate::grid::{DigitStates, Phase, Phases, Ticket, Workers};
use crate::launch::{Bounds, Kernel};
use crate::memory::{Buffers, Pieces, SharedCarver, SpanMut};
use crate::number::{Number, WordOf};
use crate::ops::KeyOrder;
use crate::tile::Length;
use plan::{Plan, Step};
use tuning::Sizes;

/// The kernel that sorts keys `K`, with or without values. Unless the input is short, each value is one piece.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RadixSort<K: Number, const PAIRS: bool> {
    keys: Buffers<K>,
    /// With no input, the values are the indices of the keys.
    values: Buffers<u8>,
    pieces: Pieces,
    len: Length,
    order: KeyOrder<K>,
    /// The lowest bit of digit 0.
    first_bit: u32,
    wants_keys: bool,
    sizes: Sizes,
    phases: Phases,
    /// For each digit, how many keys have each of its values.
    counts: SpanMut<u64>,
    /// For each digit, how many pairs in a sample agree from there up. Then one for each [`Finding`].
    findings: SpanMut<u32>,
    /// Where each tile of the finish begins, and the last ends.
    bounds: SpanMut<u64>,
    states: DigitStates,
}

/// What a step may come across.
#[derive(Clone, Copy)]
enum Finding {
    /// A negative zero or a NaN.
    Twin,
    OversizedGroup,
}

/// The shared memory of [`RadixSort`]. The steps use the same in turn.
#[derive(Clone, Copy)]
pub struct Shared<W> {
    ticket: Ticket<Plan>,
    count: count::Shared,
    pass: pass::Shared,
    finish: block::Sort<W>,
}

impl<K: Number, const PAIRS: bool> Kernel for RadixSort<K, PAIRS> {
    const BOUNDS: Bounds = Bounds { threads: tuning::THREADS, blocks: 2 };
    const HAS_WHOLE_BLOCKS: bool = true;
    type Shared = Shared<WordOf<K>>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Shared {
            ticket: Ticket::new(carver),
            count: carver.briefly(|carver| self.carve_count(carver)),
            pass: carver.briefly(|carver| self.carve_pass(carver)),
            finish: block::Sort::new(carver, self.sizes.capacity, self.value_width()),
        }
    }

    fn run(&self, shared: Self::Shared) {
        let Shared { ticket, count, .. } = shared;
        let first = || {
            let len = self.len.resolve();
            self.phase(Plan::first(len, self.sizes.is_short(len)))
        };
        let review = |plan: Plan| {
            if plan.is_at(Step::Count) {
                self.sum_up(count, plan.len);
            }
        };
        let next = |plan: Plan| {
            self.phase(if plan.is_at(Step::Pass) {
                plan.after_pass()
            } else if plan.is_at(Step::Count) {
                self.plan(count, plan.len)
            } else {
                plan.after_bounds(self.has_found(Finding::OversizedGroup))
            })
        };
        // SAFETY: the kernel does nothing else.
        unsafe {
            self.phases.each(
                ticket,
                first,
                (review, next),
                #[inline(always)]
                |plan, task| self.work(shared, plan, task),
            )
        }
    }
}

impl<K: Number, const PAIRS: bool> RadixSort<K, PAIRS> {
    const DIGITS: u32 = size_of::<K>() as u32;

    #[inline(always)]
    fn phase(&self, plan: Plan) -> Phase<Plan> {
        let plan = self.share_out(plan);
        Phase { tasks: plan.tasks, is_last: plan.is_last(), context: plan }
    }

    #[inline(always)]
    fn work(
        &self,
        Shared { ticket, count, pass, finish }: Shared<WordOf<K>>,
        plan: Plan,
        task: u32,
    ) {
        let workers = Workers { own: task, count: plan.tasks };
        if plan.is_at(Step::Pass) {
            self.pass(pass, ticket, plan, task);
        } else if plan.is_at(Step::Finish) {
            self.finish(finish, ticket, plan, task);
        } else if plan.is_at(Step::Count) {
            self.count(count, plan.len, workers);
        } else if plan.is_at(Step::Bounds) {
            self.find_bounds(plan, workers);
        } else {
            self.copy(plan, workers);
        }
    }

    fn value_width(&self) -> u32 {
        if PAIRS { self.pieces.width } else { 0 }
    }

    /// The ordered bits from the lowest of `digit` up.
    #[inline(always)]
    fn digits_from(&self, key: K, digit: u32) -> u64 {
        self.order.ordered_bits(key).into() >> ((self.first_bit + 8 * digit) % 64)
    }

    fn has_found(&self, finding: Finding) -> bool {
        self.findings.span().near(Self::DIGITS + finding as u32) != 0
    }
}
