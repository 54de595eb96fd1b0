//! The passes of a sort, all in one launch. Each moves the items into the order of one digit, and keeps that of ties.
//!
//! A block ranks its tile by the digit and lays it out in shared memory. A look-back then tells it where each digit's run
//! goes. Scattered writes are what limits a pass, so a tile is as large as can be, to make those runs long.

use super::Job;
use super::plan::{Plan, Ties};
use crate::arch::{atomic, math, thread};
use crate::block::{self, RADIX, each_loaded};
use crate::grid::{Phases, Ticket};
use crate::launch::{Bounds, Kernel};
use crate::memory::{self, SharedCarver, Span, SpanMut, by_width, strided};
use crate::number::{Bits, Number, Word, WordOf};
use crate::tile::{PiecesOrIndices, Source, partition_point};
use crate::warp::{self, LANES};
use bytemuck::Zeroable;

/// A *row* is an item for each lane. A warp has a number of them that only the launch knows, in whole batches.
pub(super) const BATCH_ROWS: u32 = 4;
const MOST_ROWS: usize = 40;

/// The kernel of the passes over keys `K`, with or without values of one piece.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Passes<K: Number, const PAIRS: bool> {
    pub(super) job: Job<K>,
    pub(super) phases: Phases,
    /// Whether it is the second launch, which runs only if a group was too large.
    pub(super) is_retry: bool,
}

/// The shared memory of [`Passes`].
#[derive(Clone, Copy)]
pub struct Shared {
    ticket: Ticket<Plan>,
    rank: block::RadixRank,
    /// For each digit, what turns a place in the ranked tile into an index in the output.
    offsets: memory::Shared<u64>,
    /// The ranked keys, and then their values.
    staging: memory::Shared<u8>,
    /// The digit at each place, for the values.
    digits: memory::Shared<u8>,
}

/// One tile of one pass.
#[derive(Clone, Copy)]
struct Task {
    /// How many passes came before, in both launches.
    pass: u32,
    digit: u32,
    /// The digits that this launch has sorted by so far.
    sorted_by: u32,
    tile: u32,
    first: u64,
    len: u32,
    /// The places of each warp.
    share: u32,
    moves_keys: bool,
}

impl Task {
    /// Calls `f` with each of the warp's rows, of which there are at most `rows`.
    #[inline(always)]
    fn each_row(&self, rows: u32, mut f: impl FnMut(Row)) {
        // Hidden from the optimiser, which would keep every row's place and every batch's test in registers.
        let (first, share) =
            (math::opaque(warp::index() * self.share + warp::lane()), math::opaque(self.share));
        let left = self.len.saturating_sub(first);
        for batch in 0..rows / BATCH_ROWS {
            if batch == 0 || batch * BATCH_ROWS * LANES < share {
                for row in batch * BATCH_ROWS..(batch + 1) * BATCH_ROWS {
                    f(Row {
                        index: row as usize,
                        place: first + row * LANES,
                        has_item: row * LANES < left,
                    });
                }
            }
        }
    }
}

/// One lane's part of a row.
#[derive(Clone, Copy)]
struct Row {
    index: usize,
    place: u32,
    has_item: bool,
}

impl<K: Number, const PAIRS: bool> Kernel for Passes<K, PAIRS> {
    const BOUNDS: Bounds = Bounds { threads: super::tuning::THREADS, blocks: 2 };
    const HAS_WHOLE_BLOCKS: bool = true;
    type Shared = Shared;

    fn carve(&self, carver: &mut SharedCarver) -> Shared {
        let places = self.job.sizes.rows * super::tuning::THREADS;
        Shared {
            ticket: Ticket::new(carver),
            rank: block::RadixRank::new(carver),
            offsets: carver.take(RADIX),
            staging: carver
                .take(places * Job::<K>::DIGITS.max(if PAIRS { self.job.pieces.width } else { 0 })),
            digits: carver.take(if PAIRS { places } else { 0 }),
        }
    }

    fn run(&self, shared: Shared) {
        let begin = || {
            let (plan, has_overflowed) =
                (self.job.plan.span(), || self.job.overflows.span().near(0) != 0);
            if self.job.long_len().is_none() || self.is_retry && !has_overflowed() {
                return (0, 0, Plan::zeroed());
            }
            let plan = plan.near(0);
            (self.phases_of(plan), plan.tiles, plan)
        };
        // SAFETY: the kernel does nothing else.
        unsafe {
            self.phases.each(shared.ticket, begin, |phase, tile, plan| {
                self.work(shared, plan, phase, tile)
            })
        }
    }
}

impl<K: Number, const PAIRS: bool> Passes<K, PAIRS> {
    /// As many rows as leave a thread the registers for all else.
    pub(super) const ROWS: u32 = match (size_of::<K>(), PAIRS) {
        (8, _) => 16,
        (_, true) => 28,
        // With fewer, the look-back's states would exceed a tenth of the keys.
        (1, false) => MOST_ROWS as u32,
        _ => 36,
    };

    /// Whether a warp may ever mix equal digits. Values show their order. So do the other bits of a key of one byte,
    /// which is only counted unless some are left out.
    const MAY_MIX: bool = !PAIRS && size_of::<K>() > 1;

    /// The digits that this launch sorts by, and how many passes came before it.
    fn digits(&self, plan: Plan) -> (u32, u32) {
        if self.is_retry { (plan.varying, plan.digits.count_ones()) } else { (plan.digits, 0) }
    }

    /// A phase for each digit, and one to find the groups if any are left.
    fn phases_of(&self, plan: Plan) -> u32 {
        let (digits, _) = self.digits(plan);
        digits.count_ones() + u32::from(digits != plan.varying)
    }

    #[inline(always)]
    fn work(&self, shared: Shared, plan: Plan, phase: u32, tile: u32) {
        let (digits, earlier) = self.digits(plan);
        let rest = (0..phase).fold(digits, |rest, _| rest & (rest - 1));
        if rest == 0 {
            return self.find_bounds(plan, tile);
        }
        let places = plan.share * warp::count();
        let first = u64::from(tile) * u64::from(places);
        let task = Task {
            pass: earlier + phase,
            digit: rest.trailing_zeros(),
            sorted_by: digits ^ rest,
            tile,
            first,
            len: (plan.len - first).min(places.into()) as u32,
            share: plan.share,
            // The last pass of an argsort has no use for the keys.
            moves_keys: self.job.wants_keys || phase + 1 < self.phases_of(plan),
        };
        self.sort_tile(shared, plan, task);
    }

    #[inline(always)]
    fn sort_tile(&self, shared: Shared, plan: Plan, task: Task) {
        let (job, rank, staged) =
            (&self.job, shared.rank, shared.staging.cast::<K>().part(0, task.len));
        let (from, into) = (plan.stage(task.pass), plan.stage(task.pass + 1));
        let input = job.keys.read(from).part(task.first, task.len.into());
        let digit = job.order.digit(job.first_bit + 8 * task.digit);
        // Places past the end take the highest digit, which keeps them there. No tile follows one that has any.
        let padded = |key: K, row: Row| if row.has_item { digit.of(key) } else { RADIX - 1 };

        let mut keys = [K::zeroed(); MOST_ROWS];
        task.each_row(Self::ROWS, |row| keys[row.index] = input.near(row.place));
        let may_mix =
            Self::MAY_MIX && !plan.has_ties(Ties::Several) && self.is_in_one_group(input, task);
        rank.clear();
        task.each_row(Self::ROWS, |row| rank.count(padded(keys[row.index], row)));
        let orderly = may_mix
            .then(|| match K::FLOAT {
                true if plan.has_ties(Ties::Zeros) => digit.of(K::zeroed()),
                true if plan.has_ties(Ties::Nans) => digit.nan,
                _ => rank.most_frequent(),
            })
            .filter(|&orderly| !rank.has_frequent(task.share / 8, orderly));
        let look_back = job.states.begin(task.pass, task.tile);
        let start = || job.starts_of(task.digit).near(thread::index());
        let bucket = rank.scan(|len| look_back.publish(len, start));

        let mut places = [0; MOST_ROWS];
        // After a vote ptxas knows that the lanes agree, and needs no second copy of the ranking for when they part.
        if Self::MAY_MIX && warp::ballot(orderly.is_some()) != 0 {
            let mut rank = rank.mixing(orderly.unwrap_or(0));
            task.each_row(Self::ROWS, |Row { index, .. }| {
                staged.set(rank(digit.of(keys[index])), keys[index])
            });
        } else {
            task.each_row(Self::ROWS, |row| {
                places[row.index] = rank.rank(padded(keys[row.index], row));
                staged.set(places[row.index], keys[row.index]);
            });
        }
        let values = job.values.read(from);
        if PAIRS {
            let width = u64::from(job.pieces.width);
            values.part(task.first * width, u64::from(task.len) * width).prefetch();
        }
        if let Some(bucket) = bucket {
            let prefix = if PAIRS {
                look_back.prefix::<4>(bucket.len, start)
            } else {
                look_back.prefix::<8>(bucket.len, start)
            };
            shared.offsets.set(thread::index(), prefix.wrapping_sub(bucket.start.into()));
        }
        thread::barrier();

        let output = if task.moves_keys { job.keys.write(into) } else { SpanMut::EMPTY };
        let ranked = |place: u32| {
            let key = staged.nearest(place);
            (key, shared.offsets.nearest(digit.of(key)))
        };
        each_loaded::<4, _>(task.len, ranked, |place, (key, offset)| {
            output.set(offset.wrapping_add(place.into()), key);
            if PAIRS {
                shared.digits.set(place, digit.of(key) as u8);
            }
        });
        if PAIRS {
            thread::barrier();
            let output = job.values.write(into);
            by_width!(job.pieces.width, Piece => Self::move_values::<Piece>(shared, task, &places, (values, output)));
        }
    }

    /// Whether the warp's share is whole, and its keys agree in the digits that they are sorted by so far. Then no earlier
    /// pass has put them in any order that this one must keep.
    fn is_in_one_group(&self, input: Span<K>, task: Task) -> bool {
        let (first, order) = (warp::index() * task.share, &self.job.order);
        let differing: WordOf<K> = order.ordered_bits(input.near(first))
            ^ order.ordered_bits(input.near(first + task.share - 1));
        let differs =
            |digit: u32| u32::from(self.job.digits_from(differing, digit) as u8 != 0) << digit;
        let differing = (0..Job::<K>::DIGITS).map(differs).sum::<u32>();
        warp::ballot((first + task.share <= task.len) & (differing & task.sorted_by == 0)) != 0
    }

    /// Takes the values the same way as their keys went.
    #[inline(always)]
    fn move_values<P: Number>(
        shared: Shared,
        task: Task,
        places: &[u32; MOST_ROWS],
        (input, output): (Span<u8>, SpanMut<u8>),
    ) {
        let input = PiecesOrIndices::<P>::new(input, task.first, task.len.into());
        let (staged, output) =
            (shared.staging.cast::<P>().part(0, task.len), output.realigned::<P>());
        let mut batch = [P::from_word(Word::ZERO); BATCH_ROWS as usize];
        task.each_row(Self::ROWS, |Row { index: row, place, .. }| {
            batch[row % batch.len()] = input.nearest(place);
            if (row + 1) % batch.len() == 0 {
                (0..batch.len())
                    .for_each(|i| staged.set(places[row + 1 - batch.len() + i], batch[i]));
            }
        });
        thread::barrier();
        each_loaded::<4, _>(
            task.len,
            |place| {
                (staged.nearest(place), shared.offsets.nearest(shared.digits.nearest(place).into()))
            },
            |place, (value, offset)| output.set(offset.wrapping_add(place.into()), value),
        );
    }

    /// Moves this task's part of the bounds of the finishing tiles on to where groups begin.
    fn find_bounds(&self, plan: Plan, task: u32) {
        let (len, tasks) = (plan.len, plan.tiles);
        let (job, lowest) = (&self.job, plan.digits.trailing_zeros());
        let keys = job.keys.read(plan.stage(plan.digits.count_ones()));
        let group =
            |index: u64| job.digits_from(job.order.ordered_bits(keys.nearest(index)), lowest);
        let (spacing, most) =
            (u64::from(job.sizes.spacing()), u64::from(job.sizes.most_in_group()));

        let own = u64::from(thread::index()) * u64::from(tasks) + u64::from(task);
        for tile in strided(
            own,
            len.div_ceil(spacing) + 1,
            u64::from(thread::block_size()) * u64::from(tasks),
        ) {
            let start = (tile * spacing).min(len);
            let before = group(start.saturating_sub(1));
            let reach = if tile == 0 { 0 } else { (len - start).min(most + 1) };
            let further = partition_point(reach, |offset| group(start + offset) == before);
            job.bounds.set(tile, start + further);
            if further > most && job.overflows.len() != 0 {
                // SAFETY: the word exists.
                unsafe { atomic::store_u32(job.overflows.address(), 1) }
            }
        }
    }
}
