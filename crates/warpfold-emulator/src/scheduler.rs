//! Decides from the seed which blocks are resident and which warp runs next.

use crate::block::Block;
use crate::stacks::Lease;
use crate::state::{Grid, SPINS_TO_DEADLOCK};
use crate::{Fault, LANES, Launch};
use fastrand::Rng;

const MOST_RESIDENT_THREADS: u32 = 2048;

impl Launch<'_> {
    /// Runs `kernel` once for every thread of the grid. A panic in it unwinds into the caller.
    ///
    /// # Safety
    ///
    /// Each region must be host memory that is valid for reads, and for writes if it is writable,
    /// until this returns.
    pub unsafe fn run(&self, kernel: &dyn Fn()) -> Result<(), Fault> {
        if !(1..=1024).contains(&self.threads) || !self.threads.is_multiple_of(LANES as u32) {
            return Err(Fault::BlockSize(self.threads));
        }
        let mut rng = Rng::with_seed(self.seed);
        let room = MOST_RESIDENT_THREADS / self.threads;
        let resident = if rng.u8(..8) == 0 { 1 } else { rng.u32(2..=room) }.min(self.blocks);
        // Short bursts interleave finely; long ones let one warp run far ahead of its block.
        let longest_burst = [1, 8, 64, 4096][rng.usize(..4)];
        let grid = Grid::new(self, kernel, rng.fork());
        let outcome = run(&grid, (resident, longest_burst), rng);
        grid.race.get().filter(|_| !grid.excuses_races.get()).cloned().map_or(outcome, Err)
    }
}

fn run(grid: &Grid<'_>, (resident, longest_burst): (u32, u32), mut rng: Rng) -> Result<(), Fault> {
    let launch = grid.launch;
    let mut lease = Lease::new((resident * launch.threads) as usize)?;
    let mut waiting = 0..launch.blocks;
    let mut blocks = Vec::new();
    loop {
        let starting = waiting.by_ref().take(resident as usize - blocks.len());
        blocks.extend(starting.map(|index| Block::start(index, grid, &mut lease.stacks)));
        if blocks.is_empty() {
            return Ok(());
        }

        let pick = rng.usize(..blocks.len());
        let block = &mut blocks[pick];
        let warp = block.ready_warp(rng.usize(..launch.threads as usize / LANES))?;
        for _ in 0..rng.u32(1..=longest_burst) {
            if !block.step(warp, &mut rng)? {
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
