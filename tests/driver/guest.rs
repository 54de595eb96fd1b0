//! warpfold beside the application's own streams, captures and memory.

use crate::{alone, ok, refused, start, works};
use cudarc::driver::CudaContext;
use cust::memory::mem_get_info;
use cust::prelude::{Stream, StreamFlags};
use cust::sys;
use std::ffi::c_void;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;
use warpfold::backend::RawStream;
use warpfold::{DeviceReduce, Is, Queue};
use warpfold_tests::capture;

const GIB: usize = 1 << 30;

fn free_bytes() -> usize {
    mem_get_info().unwrap().0
}

/// Holds up `stream` until the result is dropped, or for so long that a test which waits for it fails.
pub fn hold(stream: sys::CUstream) -> Sender<()> {
    unsafe extern "C" fn wait(released: *mut c_void) {
        // SAFETY: this is the box from below.
        let _ = unsafe { Box::<Receiver<()>>::from_raw(released.cast()) }
            .recv_timeout(Duration::from_secs(20));
    }
    let (release, released) = channel();
    // SAFETY: the stream is live, and the function calls nothing of the driver's.
    ok(unsafe {
        sys::cuLaunchHostFunc(stream, Some(wait), Box::into_raw(Box::new(released)).cast())
    });
    release
}

fn is_busy(stream: sys::CUstream) -> bool {
    // SAFETY: the stream is live.
    unsafe { sys::cuStreamQuery(stream) == sys::CUresult::CUDA_ERROR_NOT_READY }
}

#[test]
#[ignore = "needs a GPU"]
fn a_capture_on_another_stream_is_not_spoilt() {
    alone(|| {
        let (_context, captured, _) = start();
        let streams = [(); 2].map(|()| Stream::new(StreamFlags::DEFAULT, None).unwrap());
        let [early, late] = streams.map(std::sync::Arc::new);
        let early = Queue::new(early).unwrap();
        let buffer = early.upload(&[1_u8]).unwrap();
        // SAFETY: the null stream always exists.
        let null = Queue::new(unsafe { RawStream::new(std::ptr::null_mut()) }).unwrap();
        let (input, plan) =
            (null.upload(&[3, 4]).unwrap(), DeviceReduce::sum::<i32, i32>(&null, 2).unwrap());
        let (mut temp, mut total) =
            (null.temp_storage(plan.temp_storage_bytes()).unwrap(), null.alloc(1).unwrap());
        let on_null = null.alloc::<u8>(1).unwrap();

        capture(captured.as_inner(), || {
            drop((buffer, early));
            works(&Queue::new(late).unwrap());
            refused(null.max(&input), "null stream");
            refused(plan.run(&mut temp, &input, &mut total), "null stream");
            drop(on_null);
        })();
        works(&null);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_first_queue_of_a_context_may_be_made_and_dropped_during_a_capture() {
    alone(|| {
        let _context = cust::quick_init().unwrap();
        let [captured, own] = [(); 2].map(|()| Stream::new(StreamFlags::DEFAULT, None).unwrap());
        capture(captured.as_inner(), || works(&Queue::new(own).unwrap()))();
    });
}

#[test]
#[ignore = "needs a GPU"]
fn one_call_forms_wait_for_their_own_stream_alone() {
    alone(|| {
        let (_context, _, queue) = start();
        let other = Stream::new(StreamFlags::DEFAULT, None).unwrap();
        works(&queue);
        let _held = hold(other.as_inner());
        works(&queue);
        drop(queue.alloc::<u8>(GIB).unwrap());
        assert!(is_busy(other.as_inner()));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_per_thread_stream_keeps_its_order_on_another_thread() {
    alone(|| {
        let stream = CudaContext::new(0).unwrap().per_thread_stream();
        let queue = Queue::new(stream.clone()).unwrap();
        works(&queue);
        let plan = DeviceReduce::sum::<i32, i32>(&queue, 2).unwrap();
        let (input, mut total) = (queue.upload(&[3, 4]).unwrap(), queue.alloc(1).unwrap());
        let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();

        let held = hold(stream.cu_stream().cast());
        plan.run(&mut temp, &input, &mut total).unwrap();
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| queue.download(&total).unwrap());
            std::thread::sleep(Duration::from_millis(200));
            drop(held);
            assert_eq!(reader.join().unwrap(), [7]);
        });
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_slice_of_another_value_of_the_context_is_waited_for() {
    alone(|| {
        let [ours, theirs] = [(); 2].map(|()| CudaContext::new(0).unwrap());
        for stream in [theirs.default_stream(), theirs.new_stream().unwrap()] {
            let queue = Queue::new(ours.new_stream().unwrap()).unwrap();
            let (ones, mut input) =
                (stream.clone_htod(&[1; 9]).unwrap(), stream.alloc_zeros::<i32>(9).unwrap());
            assert_eq!(queue.sum(&ones), Ok(9));

            let held = hold(stream.cu_stream().cast());
            stream.memcpy_dtod(&ones, &mut input).unwrap();
            std::thread::spawn(move || {
                (std::thread::sleep(Duration::from_millis(200)), drop(held))
            });
            assert_eq!(queue.sum(&input), Ok(9));
            // SAFETY: the second round waits for each stream itself.
            unsafe { theirs.disable_event_tracking() };
        }
    });
}

/// Other processes may allocate too, so the figure that counts is the least of a few tries.
fn least_growth(mut bytes_after: impl FnMut() -> usize) -> usize {
    (0..5).map(|_| free_bytes().saturating_sub(bytes_after())).min().unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn small_results_hold_little_memory_and_the_pool_gives_back_the_rest() {
    alone(|| {
        let (_context, _, queue) = start();
        let input = queue.alloc::<u8>(GIB).unwrap();
        let empty =
            || Vec::from_iter((0..10).map(|_| queue.select_if(&input, Is::equal_to(1)).unwrap()));
        let growth = least_growth(|| {
            let _results = empty();
            queue.release_memory().unwrap();
            free_bytes()
        });
        assert!(growth < GIB / 4, "ten empty results hold {growth} bytes");
    });
}
