//! Scan, in one pass: inclusive or exclusive, of a whole input, or within each run of keys or each segment.
//!
//! Each warp scans its share of a tile as if nothing came before it, and leaves that waiting in shared memory. A
//! look-back then gives it the prefix to add on the way out. A warp overwrites only items that it has read, so the
//! same launch works in place.

mod heads;
mod tuning;
mod waiting;

pub use heads::{Heads, OneRun, Runs, RunsOfNumbers};

use crate::block;
use crate::grid::{Share, Tile, TileStates, Tiling};
use crate::launch::{Bounds, Holes, Kernel};
use crate::memory::{self, SharedCarver, SpanMut};
use crate::ops::{Recoded, Reducer, Transform};
use crate::tile::{Counted, Flags, Items, Shape, Source, WarpTile};
use crate::warp::{self, Aggregate, Running};
use bytemuck::Pod;
use tuning::ShapeFor;
use waiting::Waiting;

/// What a scan writes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Form<T> {
    initial: T,
    has_initial: bool,
    is_exclusive: bool,
    /// Whether the total follows the last item in the output, rather than going to `total`.
    appends_total: bool,
    total: SpanMut<T>,
}

impl<T: Pod> Form<T> {
    /// Each result includes its own item. Each run begins with `initial`, if there is one.
    pub fn inclusive(initial: Option<T>) -> Self {
        let (initial, has_initial) = (initial.unwrap_or(T::zeroed()), initial.is_some());
        Self {
            initial,
            has_initial,
            is_exclusive: false,
            appends_total: false,
            total: SpanMut::EMPTY,
        }
    }

    /// Each result ends before its own item, so the first of each run is `initial`.
    pub fn exclusive(initial: T) -> Self {
        Self { is_exclusive: true, ..Self::inclusive(Some(initial)) }
    }

    /// Also writes the total of a scan without keys.
    pub fn with_total(self, total: SpanMut<T>) -> Self {
        Self { total, ..self }
    }

    /// The same, but to the place after the last result.
    pub fn with_total_appended(self) -> Self {
        Self { appends_total: true, ..self }
    }

    /// Whether the output needs that place.
    pub fn appends_total(&self) -> bool {
        self.appends_total
    }
}

/// The scan kernel. It maps the items of `I` with `X`, and scans them with `R` from each of the heads `H`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scan<I: Source, H, X: Transform<I::Item>, R> {
    input: Counted<I>,
    heads: H,
    output: SpanMut<X::Output>,
    states: TileStates<X::Output, false>,
    tiling: Tiling,
    form: Form<X::Output>,
    transform: X,
    op: Recoded<R>,
}

/// The shared memory of [`Scan`].
#[derive(Clone, Copy)]
pub struct Shared<T> {
    ticket: memory::Shared<u32>,
    scan: block::Scan<T>,
    waiting: Waiting<T>,
}

impl<I, H, X, R, T> Kernel for Scan<I, H, X, R>
where
    I: Source,
    H: Heads,
    X: Transform<I::Item, Output = T>,
    R: Reducer<T>,
    T: Pod,
{
    const BOUNDS: Bounds = Self::LAUNCH_BOUNDS;
    const HOLES: Holes = Holes::Whole;
    type Shared = Shared<T>;

    fn carve(&self, carver: &mut SharedCarver) -> Shared<T> {
        Shared {
            ticket: carver.take(1),
            scan: block::Scan::new(carver, Self::FILLER.is_none()),
            waiting: Self::waiting(carver, self.tiling.steps),
        }
    }

    fn run(&self, shared: Shared<T>) {
        let inputs = || {
            let (input, runs) = (self.input.resolve(), self.heads.resolve());
            ((input, runs), input.items().min(runs.items()))
        };
        // SAFETY: nothing else happens here.
        unsafe {
            self.states.each_tile::<ShapeFor<I, H, T>, _>(
                self.tiling,
                shared.ticket,
                inputs,
                |inputs, tile| self.scan(shared, inputs, tile),
            )
        }
    }
}

impl<I, H, X, R, T> Scan<I, H, X, R>
where
    I: Source,
    H: Heads,
    X: Transform<I::Item, Output = T>,
    R: Reducer<T>,
    T: Pod,
{
    /// A scan without keys fills its gaps with a neutral operand, if it has one, and then needs no flags at all.
    const FILLER: Option<T> = if H::HAS_KEYS { None } else { Recoded::<R>::neutral() };

    #[inline(always)]
    fn scan(&self, Shared { scan, waiting, .. }: Shared<T>, (input, runs): (I, H), tile: Tile) {
        let op = &self.op;
        let look_back = self.states.begin(&tile, warp::index() == 0);
        // There are too few registers to load keys and items at once.
        if tile.gains_from_prefetch() || H::HAS_KEYS {
            tile.prefetch(&input);
            runs.prefetch(&tile);
        }

        let (share, mut running) = (tile.share::<ShapeFor<I, H, T>>(), Running::new(Self::FILLER));
        for (offset, own) in share.steps::<ShapeFor<I, H, T>>() {
            // Marks take so few registers that the items can be on their way meanwhile.
            let early = H::HAS_OUTSIDE.then(|| block::load(&input, &own));
            let [heads, outside] = runs.flags(&own);
            let items = early.unwrap_or_else(|| block::load(&input, &own));
            let (mut items, restarts) = self.operands(&own, &items, [heads, outside]);
            let open = running.scan(&mut items, restarts, op);
            // No head is open, so both flags together can stand for an item that is outside.
            waiting.put(offset, &items, [open | outside, heads | outside]);
        }

        // Nothing is combined with what follows the last item.
        let aggregate = Aggregate {
            has_head: running.aggregate.has_head || share.reaches_end(),
            ..running.aggregate
        };
        let prefix = scan.exclusive_prefix(aggregate, op, |tile| {
            look_back.prefix(tile, true, op).or(Self::FILLER)
        });
        look_back.end();

        let mut previous = op.decode(prefix);
        for (offset, own) in share.steps::<ShapeFor<I, H, T>>() {
            let (items, flags) = waiting.get(offset);
            let [open, heads] = flags.unwrap_or([Flags::ALL, own.first_of_input()]);
            let outside = if H::HAS_OUTSIDE { open & heads } else { Flags::NONE };
            let mut results = items.map_where(open & !outside, |item, is_open| {
                op.decode(if is_open { op.combine(prefix, item) } else { item })
            });
            let exchange = waiting.exchange::<ShapeFor<I, H, T>>(offset);
            if self.form.is_exclusive {
                if own.ends_input() {
                    self.write_total(&share, || exchange.item_at(&results, own.places().end - 1));
                }
                results = warp::predecessors(&results, &mut previous);
                if H::HAS_KEYS || own.begins_input() {
                    results = results.map_flagged(heads, |_| self.form.initial);
                }
            }
            if H::HAS_OUTSIDE && outside.any_in_warp() {
                block::store_flagged(
                    self.output,
                    &own,
                    &results,
                    Flags::from_vectors::<ShapeFor<I, H, T>>(|v| !outside.vector(v)),
                );
            } else {
                block::store(exchange, self.output, &own, &results);
            }
        }
        if share.input_len() == 0 && share.is_first() {
            self.write_total(&share, || self.form.initial);
        }
    }

    /// What is scanned, with the initial value combined into each head; and where the scan restarts.
    #[inline(always)]
    fn operands<S: Shape>(
        &self,
        own: &WarpTile<S>,
        items: &Items<I::Item, S>,
        [heads, outside]: [Flags; 2],
    ) -> (Items<T, S>, Option<Flags>) {
        let mut operands = items.map(|item| self.op.encode(self.transform.apply(item)));
        if self.form.has_initial && (H::HAS_KEYS || own.begins_input()) {
            let initial = self.op.encode(self.form.initial);
            operands = operands
                .map_flagged(own.trim(heads & !outside), |item| self.op.combine(initial, item));
        }
        match Self::FILLER {
            Some(_) if own.is_whole() => (operands, None),
            Some(neutral) => (operands.map_flagged(own.gaps(), |_| neutral), None),
            None => (operands, Some(heads | outside | own.gaps())),
        }
    }

    fn waiting(carver: &mut SharedCarver, steps: u32) -> Waiting<T> {
        Waiting::new::<ShapeFor<I, H, T>>(carver, steps, Self::FILLER.is_none())
    }

    /// Has one warp write the total, if the form asks for it.
    #[inline(always)]
    fn write_total(&self, share: &Share, total: impl FnOnce() -> T) {
        let slot = if self.form.appends_total {
            self.output.part(share.input_len(), 1)
        } else {
            self.form.total
        };
        if !H::HAS_KEYS && slot.len() != 0 {
            slot.set(warp::lane().into(), total());
        }
    }
}
