//! A short run of every built-in kernel of a family: the set that compute-sanitizer is given.

use super::{Case, Check, Tested, Trial};
use warpfold::Queue;

pub fn sweep<B: Tested>(queue: &Queue<B>, checks: Vec<Check<B>>) {
    for (seed, (_, check)) in (0..).step_by(4).zip(checks) {
        for (variant, len) in (0..).zip([20_001, 70, 4099, 1000]) {
            let run = |seed| {
                let mut trial = Trial::new(queue.clone(), Case { len, variant, seed });
                check(&mut trial);
                trial.has_segments
            };
            if run(seed + u64::from(variant)) {
                run(seed + u64::from(variant) + 1);
            }
        }
    }
}

/// The shipped kernels of `family` that a sweep of `checks` does not launch.
#[cfg(feature = "emulator")]
pub fn unreached(family: &str, checks: Vec<Check<warpfold::Emulator>>) -> Vec<String> {
    let emulator = warpfold::Emulator::new();
    sweep(&Queue::new(emulator.clone()).unwrap(), checks);

    let shipped =
        std::fs::read_dir(format!("{}/../kernels-ptx/ptx/{family}", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    let names = shipped.filter_map(|file| {
        Some(file.unwrap().file_name().to_str()?.strip_suffix(".ptx")?.to_owned())
    });
    let launched = emulator.__launched();
    let missed: std::collections::BTreeSet<_> =
        names.filter(|name| !launched.contains(name.as_str())).collect();
    missed.into_iter().collect()
}

/// Makes the sweep of this program's family from the properties of these modules.
#[macro_export]
macro_rules! sweep {
    ($($module:ident),* $(; unreachable $($unreachable:literal),*)?) => {
        mod sweep {
            #[cfg(feature = "emulator")]
            #[test]
            fn reaches_every_kernel() {
                let missed = $crate::unreached(env!("CARGO_CRATE_NAME"), [$(super::$module::all()),*].concat());
                assert_eq!(missed, &[$($($unreachable),*)?] as &[&str]);
            }

            #[cfg(feature = "cust")]
            #[test]
            #[ignore = "needs a GPU"]
            fn runs_on_cust() {
                let queue = <warpfold::backend::Cust as $crate::Tested>::new_queue(0);
                $crate::sweep(&queue, [$(super::$module::all()),*].concat());
            }
        }
    };
}
