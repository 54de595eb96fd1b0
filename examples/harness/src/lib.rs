//! What the whole jobs share: a queue on the GPU if there is one, a process for each rank, and a timer.

#![forbid(unsafe_code)]

pub mod ranks;

use anyhow::Result;
use cudarc::driver::CudaContext;
use std::time::{Duration, Instant};
use warpfold::Queue;
use warpfold::backend::{Cudarc, check_driver};

/// How many GPUs this machine has.
pub fn gpus() -> usize {
    // cudarc panics without a driver.
    check_driver().map_or(0, |()| CudaContext::device_count().unwrap_or(0) as usize)
}

/// A queue on the first GPU, if there is one. It says on stderr where the job will run.
pub fn gpu() -> Result<Option<Queue<Cudarc>>> {
    if gpus() == 0 {
        eprintln!("There is no GPU, so this runs on the emulator.");
        return Ok(None);
    }
    let context = CudaContext::new(0)?;
    eprintln!("Running on {}.", context.name()?);
    Ok(Some(Queue::new(context.new_stream()?)?))
}

/// Calls a function that is generic over the back end, with a queue on the GPU if there is one and on the emulator if not.
#[macro_export]
macro_rules! on_best_device {
    ($job:path $(, $argument:expr)*) => {
        match $crate::gpu()? {
            Some(queue) => $job(&queue $(, $argument)*),
            None => $job(&warpfold::Queue::new(warpfold::Emulator::new())? $(, $argument)*),
        }
    };
}

/// The result of `work`, which must wait for the device, and its time on the host's clock. With `repeats`, the time is the median of
/// so many more runs, in which the kernels are already loaded.
pub fn timed<R>(repeats: usize, mut work: impl FnMut() -> Result<R>) -> Result<(R, Duration)> {
    let mut run = || {
        let start = Instant::now();
        work().map(|result| (result, start.elapsed()))
    };
    let (result, first) = run()?;
    let mut times =
        (0..repeats).map(|_| run().map(|(_, time)| time)).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok((result, times.get(repeats / 2).copied().unwrap_or(first)))
}
