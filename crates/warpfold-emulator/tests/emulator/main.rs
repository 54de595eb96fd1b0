//! The emulator finds what it promises to find.

mod faults;
mod races;

use warpfold_emulator::{Fault, Launch, Region};

/// Runs four blocks of two warps. The kernel gets the address of 40 bytes, of which the first 32 are
/// writable.
fn run(seed: u64, kernel: impl Fn(u64)) -> Result<(), Fault> {
    let mut words = [0_u64; 5];
    let address = words.as_mut_ptr().expose_provenance() as u64;
    let regions = [
        Region { address, bytes: 32, writable: true },
        Region { address: address + 32, bytes: 8, writable: false },
    ];
    let launch = Launch {
        blocks: 4,
        threads: 64,
        shared_bytes: 16,
        regions: &regions,
        computed: &|_, _, _| None,
        seed,
    };
    // SAFETY: both regions lie in `words`, which outlives the launch.
    unsafe { launch.run(&|| kernel(address)) }
}
