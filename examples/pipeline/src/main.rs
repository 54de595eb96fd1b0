//! Select, then sum and histogram of what was kept. The count never leaves the device, so with `cust` all
//! three go into one CUDA graph, which is replayed for each frame.

use std::error::Error;
use warpfold::{Backend, Counted, DeviceHistogram, DeviceReduce, DeviceSelect, Is, Queue};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Enqueues the work of one frame.
type Work<'a> = &'a mut dyn FnMut() -> warpfold::Result<()>;

const FRAME: usize = 100_000;

#[cfg(not(feature = "cust"))]
fn main() -> Result<()> {
    run(&Queue::new(warpfold::Emulator::new())?, |work| Ok(work()?))
}

#[cfg(feature = "cust")]
fn main() -> Result<()> {
    use cust::stream::{Stream, StreamFlags};
    use cust::sys::{self, CUresult, CUstreamCaptureMode};
    use std::ptr::null_mut;

    let _context = cust::quick_init()?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let (handle, mut executable): (_, sys::CUgraphExec) = (stream.as_inner(), null_mut());
    let check =
        |result| if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(format!("{result:?}")) };
    // SAFETY: the handles are live, and the graph is launched only while `run` holds its plans and buffers.
    run(&Queue::new(stream)?, |work| unsafe {
        if executable.is_null() {
            let mut graph = null_mut();
            check(sys::cuStreamBeginCapture_v2(
                handle,
                CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL,
            ))?;
            work()?;
            check(sys::cuStreamEndCapture(handle, &mut graph))?;
            check(sys::cuGraphInstantiate_v2(&mut executable, graph, null_mut(), null_mut(), 0))?;
        }
        Ok(check(sys::cuGraphLaunch(executable, handle))?)
    })
}

fn run<B: Backend>(queue: &Queue<B>, mut submit: impl FnMut(Work<'_>) -> Result<()>) -> Result<()> {
    let select = DeviceSelect::r#if::<i32, _>(queue, FRAME)?;
    let sum = DeviceReduce::sum::<i32, i64>(queue, FRAME)?;
    let histogram = DeviceHistogram::histogram_even::<i32, u32>(queue, FRAME, 4)?;
    let mut temp = queue.temp_storage(select.temp_storage_bytes().max(sum.temp_storage_bytes()))?;
    let (mut input, mut kept, mut count) =
        (queue.alloc(FRAME)?, queue.alloc(FRAME)?, queue.alloc(1)?);
    let (mut total, mut counts) = (queue.alloc(1)?, queue.alloc(4)?);

    for offset in [10, 50, 99] {
        let frame: Vec<i32> = (0..FRAME as i32).map(|i| i % 100 - offset).collect();
        queue.upload_into(&frame, &mut input)?;
        submit(&mut || {
            select.run(&mut temp, &input, &mut kept, &mut count, Is::greater_than(0))?;
            let kept = Counted::new(&kept, &count);
            sum.run(&mut temp, &kept, &mut total)?;
            histogram.run(&mut temp, &kept, &mut counts, 0..100)
        })?;

        let (total, counts) = (queue.download(&total)?[0], queue.download(&counts)?);
        let positive = || frame.iter().filter(|&&x| x > 0);
        assert_eq!(total, positive().map(|&x| i64::from(x)).sum());
        assert_eq!(
            counts,
            [0, 1, 2, 3].map(|bin| positive().filter(|&&x| x / 25 == bin).count() as u32)
        );
        println!("the positive items sum to {total}, with the histogram {counts:?}");
    }
    Ok(())
}
