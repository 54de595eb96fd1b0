//! A C function that runs all three primitives on memory and a stream of PyTorch's. `check.py` calls it.

#![cfg(feature = "raw")]

use std::ffi::c_void;
use warpfold::backend::RawStream;
use warpfold::{DeviceHistogram, DeviceReduce, DeviceSelect, Is, Queue, View, ViewMut};

/// Writes the positive items of `input` to `kept`. `results` gets their number, the index of the greatest
/// item, and 64 bins over `-4..4`. Returns whether it worked, and prints the cause if not.
///
/// # Safety
///
/// `stream` must be a live stream. `input` and `kept` must be device arrays of `len` floats and `results`
/// one of 66 64-bit integers, which nothing else uses until this returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn analyse(
    stream: *mut c_void,
    input: u64,
    len: usize,
    kept: u64,
    results: u64,
) -> bool {
    // SAFETY: the caller's promise.
    let (stream, input, mut kept, results) = unsafe {
        (
            RawStream::new(stream),
            View::from_raw(input, len),
            ViewMut::from_raw(kept, len),
            ViewMut::from_raw(results, 66),
        )
    };
    let run = || {
        let queue = Queue::new(stream)?;
        let (select, arg_max) =
            (DeviceSelect::r#if::<f32, _>(&queue, len)?, DeviceReduce::arg_max(&queue, len)?);
        let mut temp =
            queue.temp_storage(select.temp_storage_bytes().max(arg_max.temp_storage_bytes()))?;
        let (scalars, mut counts) = results.split_at(2)?;
        let (mut count, mut index) = scalars.split_at(1)?;

        select.run(&mut temp, &input, &mut kept, &mut count, Is::greater_than(0.0))?;
        arg_max.run(&mut temp, &input, &mut index, &mut queue.alloc(1)?)?;
        DeviceHistogram::histogram_even(&queue, len, 64)?.run(
            &mut temp,
            &input,
            &mut counts,
            -4.0..4.0,
        )?;
        queue.synchronize()
    };
    run().inspect_err(|error| eprintln!("{error}")).is_ok()
}
