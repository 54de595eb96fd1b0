//! A short run of every built-in kernel: the set that compute-sanitizer is given.

use crate::support::{Case, Tested, Trial};
use crate::{by_key, histogram, reduce, select, user_functions};
use warpfold::Queue;

fn sweep<B: Tested>(queue: &Queue<B>) {
    let checks =
        [select::all::<B>(), by_key::all(), reduce::all(), histogram::all(), user_functions::all()]
            .concat();
    for (seed, (_, check)) in (0..).step_by(4).zip(checks) {
        for (variant, len) in (0..).zip([20_001, 70, 4099, 1000]) {
            check(&mut Trial::new(
                queue.clone(),
                Case { len, variant, seed: seed + u64::from(variant) },
            ));
        }
    }
}

#[cfg(feature = "emulator")]
#[test]
fn reaches_every_kernel() {
    let emulator = warpfold::Emulator::new();
    sweep(&Queue::new(emulator.clone()).unwrap());

    let launched = emulator.__launched();
    let shipped =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../kernels-ptx/ptx")).unwrap();
    let names =
        shipped.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    let missed: Vec<_> = names.filter(|name| !launched.contains(name.as_str())).collect();
    // Over a range too wide for the narrow binner, 16-bit samples reach at most two bins.
    assert_eq!(missed, ["histogram_wide_u16_cached_x1"]);
}

#[cfg(feature = "cust")]
#[test]
#[ignore = "needs a GPU"]
fn runs_on_cust() {
    sweep(&warpfold::backend::Cust::new_queue(0));
}
