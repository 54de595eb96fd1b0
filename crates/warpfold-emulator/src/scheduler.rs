//! Decides from the seed which blocks are resident and which warp runs next.

use crate::block::Block;
use crate::stacks::Lease;
use crate::{Fault, LANES, Launch};
use fastrand::Rng;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

const MOST_RESIDENT_THREADS: u32 = 2048;

/// Far more turns than it takes for every resident warp to be picked.
pub(crate) const SPINS_TO_DEADLOCK: u32 = 200_000;

/// What all the threads of a launch share.
pub(crate) struct Grid<'a> {
    pub(crate) launch: &'a Launch<'a>,
    pub(crate) kernel: &'a dyn Fn(),
    pub(crate) rng: RefCell<Rng>,
    /// Whether relaxed loads tend to return stale values.
    pub(crate) lagging: bool,
    pub(crate) first_stores: RefCell<BTreeMap<u64, u64>>,
    /// Turns of waiting loops since any warp did anything else.
    pub(crate) spins: Cell<u32>,
}

pub(crate) fn run(launch: &Launch<'_>, kernel: &dyn Fn()) -> Result<(), Fault> {
    let mut rng = Rng::with_seed(launch.seed);
    let room = MOST_RESIDENT_THREADS / launch.threads;
    let resident = if rng.u8(..8) == 0 { 1 } else { rng.u32(2..=room) }.min(launch.blocks);
    // Short bursts interleave finely; long ones let one warp run far ahead of its block.
    let longest_burst = [1, 8, 64, 4096][rng.usize(..4)];
    let grid = Grid {
        launch,
        kernel,
        rng: RefCell::new(rng.fork()),
        lagging: rng.bool(),
        first_stores: RefCell::default(),
        spins: Cell::new(0),
    };

    let mut lease = Lease::new((resident * launch.threads) as usize)?;
    let mut waiting = 0..launch.blocks;
    let mut blocks = Vec::new();
    loop {
        let starting = waiting.by_ref().take(resident as usize - blocks.len());
        blocks.extend(starting.map(|index| Block::start(index, &grid, &mut lease.stacks)));
        if blocks.is_empty() {
            return Ok(());
        }

        let pick = rng.usize(..blocks.len());
        let block = &mut blocks[pick];
        let warp = block.ready_warp(rng.usize(..launch.threads as usize / LANES))?;
        for _ in 0..rng.u32(1..=longest_burst) {
            if !block.step(warp, rng.usize(..LANES))? {
                break;
            }
        }
        if grid.spins.get() > SPINS_TO_DEADLOCK {
            return Err(Fault::Deadlock { block: block.index() });
        }
        if block.finished() {
            lease.stacks.extend(blocks.swap_remove(pick).into_stacks());
        }
    }
}
