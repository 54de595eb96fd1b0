//! Calls everything in the first release, with its type arguments given and with them inferred, and checks the answers.
//!
//! A listing of the API cannot see broken inference, a lost default or a changed line of `kernels!`. This program can,
//! for as long as nobody edits it: if it stops working, mend the library.

// It spells out every type, and passes an array of one range for one channel.
#![allow(clippy::type_complexity, clippy::single_range_in_vec_init)]

mod basics;
#[cfg(feature = "gpu")]
mod gpu;
mod histogram;
mod kernels;
mod reduce;
mod select;

use warpfold::{Backend, Emulator, Queue, Result};

fn everything<B: Backend>(queue: &Queue<B>) -> Result<()> {
    basics::memory(queue)?;
    basics::functions(queue)?;
    basics::errors(queue)?;
    select::plans(queue)?;
    select::one_call(queue)?;
    reduce::plans(queue)?;
    reduce::one_call(queue)?;
    histogram::plans(queue)?;
    histogram::one_call(queue)
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    everything(&Queue::new(Emulator::new())?)?;
    everything(&Queue::<Emulator>::new(Emulator::default().with_seed(1).with_architecture(75)?)?)?;
    #[cfg(feature = "gpu")]
    gpu::every_backend()?;
    println!("the released API works");
    Ok(())
}

/// Makes a plan twice, with the type arguments and without, and each time evaluates `$check` with it and a storage.
/// Left out, the arguments are inferred from `$check` alone.
macro_rules! both_ways {
    ($queue:ident, $family:ident::$make:ident::<$($argument:tt),*>($($size:expr),*), |$plan:ident, $temp:ident| $check:expr) => {
        let $plan = $family::<B>::$make::<$($argument),*>($queue, $($size),*)?;
        assert!($plan.clone().max_items() >= 4 && format!("{:?}", $plan).contains("max_items"));
        let $temp = &mut $queue.temp_storage($plan.temp_storage_bytes())?;
        $check;
        let $plan = $family::$make($queue, $($size),*)?;
        let $temp = &mut $queue.alloc::<u8>($plan.temp_storage_bytes())?;
        $check;
    };
}
use both_ways;
