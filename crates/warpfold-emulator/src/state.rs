//! What the threads of a launch, and of one block, share.

use crate::order::{Clock, Order};
use crate::shadow::Shadow;
use crate::{Access, Fault, LANES, Launch};
use fastrand::Rng;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

/// Far more rounds of waiting than it takes for every resident warp to be picked.
pub(crate) const SPINS_TO_DEADLOCK: u32 = 200_000;

/// An atomic store to a word of global memory.
pub(crate) struct Store {
    pub(crate) access: Access,
    pub(crate) value: u64,
    /// What it releases.
    pub(crate) clock: Clock,
}

pub(crate) struct Grid<'a> {
    pub(crate) launch: &'a Launch<'a>,
    pub(crate) kernel: &'a dyn Fn(),
    pub(crate) rng: RefCell<Rng>,
    /// Whether relaxed loads tend to return stale values.
    pub(crate) lagging: bool,
    /// Those of each word, in order.
    pub(crate) stores: RefCell<BTreeMap<u64, Vec<Store>>>,
    /// One for each region.
    pub(crate) shadows: Vec<RefCell<Shadow>>,
    /// Rounds of waiting loops since any warp did anything else.
    pub(crate) spins: Cell<u32>,
    /// The first race on global memory. It waits for the end of the launch, as some thread may still excuse it.
    pub(crate) race: OnceCell<Fault>,
    pub(crate) excuses_races: Cell<bool>,
}

impl<'a> Grid<'a> {
    pub(crate) fn new(launch: &'a Launch<'a>, kernel: &'a dyn Fn(), mut rng: Rng) -> Self {
        Self {
            launch,
            kernel,
            lagging: rng.bool(),
            rng: RefCell::new(rng),
            stores: RefCell::default(),
            shadows: launch.regions.iter().map(|_| RefCell::default()).collect(),
            spins: Cell::new(0),
            race: OnceCell::new(),
            excuses_races: Cell::new(false),
        }
    }
}

/// The values of a warp operation. Lanes that race ahead to the next one fill `sent` again while
/// the others still read `delivered`.
#[derive(Default)]
pub(crate) struct Mail {
    pub(crate) sent: [u32; LANES],
    pub(crate) delivered: [u32; LANES],
    /// The lowest bit of each delivered value.
    pub(crate) votes: u32,
}

impl Mail {
    pub(crate) fn deliver(&mut self) {
        self.delivered = self.sent;
        self.votes = self.sent.iter().rev().fold(0, |mask, vote| mask << 1 | vote & 1);
    }
}

pub(crate) struct BlockState<'a> {
    pub(crate) index: u32,
    pub(crate) grid: &'a Grid<'a>,
    pub(crate) shared: Vec<Cell<u8>>,
    pub(crate) shadow: RefCell<Shadow>,
    pub(crate) order: RefCell<Order>,
    /// One for each warp.
    pub(crate) mail: Vec<RefCell<Mail>>,
}

impl<'a> BlockState<'a> {
    pub(crate) fn new(index: u32, grid: &'a Grid<'a>) -> Self {
        let (threads, mut garbage) =
            (grid.launch.threads as usize, vec![0; grid.launch.shared_bytes as usize]);
        grid.rng.borrow_mut().fill(&mut garbage);
        Self {
            index,
            grid,
            shared: garbage.into_iter().map(Cell::new).collect(),
            shadow: RefCell::default(),
            order: RefCell::new(Order::new(index, threads)),
            mail: (0..threads / LANES).map(|_| RefCell::default()).collect(),
        }
    }
}
