//! Capture and replay.

use crate::{alone, refused, start};
use cudarc::driver::CudaContext;
use cust::sys;
use warpfold::Direction::Ascending;
use warpfold::{
    Backend, Counted, DeviceHistogram, DeviceRadixSort, DeviceReduce, DeviceRunLength, DeviceScan,
    DeviceSegmentedReduce, DeviceSegmentedScan, DeviceSegmentedSort, DeviceSelect, DeviceTopK, Is,
    Plus, Queue, Segments, Temp,
};
use warpfold_tests::capture;

fn replays<B: Backend>(
    queue: &Queue<B>,
    stream: sys::CUstream,
    temp: &mut impl Temp<B>,
    repeats: usize,
) {
    let len = 3 * repeats;
    let (select, sum) = (
        DeviceSelect::r#if(queue, len).unwrap(),
        DeviceReduce::sum::<i32, i64>(queue, len).unwrap(),
    );
    let (histogram, by_key) = (
        DeviceHistogram::histogram_even(queue, len, 4).unwrap(),
        DeviceReduce::reduce_by_key(queue, len).unwrap(),
    );
    let (scan, mut offsets) =
        (DeviceScan::exclusive_sum(queue, len).unwrap(), queue.alloc::<i64>(len + 1).unwrap());
    let [mut input, mut kept, mut keys, mut totals] =
        [len, len, 1, 1].map(|len| queue.alloc::<i32>(len).unwrap());
    let (mut count, mut runs, mut total) =
        (queue.alloc(1).unwrap(), queue.alloc(1).unwrap(), queue.alloc(1).unwrap());
    let (mut counts, spare) = (queue.alloc::<u32>(4).unwrap(), queue.alloc::<u8>(1).unwrap());

    let replay = capture(stream, || {
        select.run(temp, &input, &mut kept, &mut count, Is::greater_than(0)).unwrap();
        let kept = Counted::new(&kept, &count);
        sum.run(temp, &kept, &mut total).unwrap();
        histogram.run(temp, &kept, &mut counts, 0..4).unwrap();
        by_key.run(temp, &kept, &kept, &mut keys, &mut totals, &mut runs, Plus).unwrap();
        scan.run_offsets(temp, &kept, &mut offsets).unwrap();
        // Neither of these may spoil the capture.
        refused(queue.sum::<i32, i64>(&input), "the stream is capturing a graph");
        drop(spare);
    });

    let n = repeats as u32;
    for (frame, expected, bins, first_total) in
        [([1, -1, 2], &[1, 2][..], [0, n, n, 0], 1), ([-1, -1, 3], &[3], [0, 0, 0, n], 3 * n)]
    {
        queue.upload_into(&frame.repeat(repeats), &mut input).unwrap();
        replay();
        assert!(queue.download(&Counted::new(&kept, &count)).unwrap() == expected.repeat(repeats));
        assert_eq!(queue.download(&total).unwrap(), [3 * i64::from(n)]);
        let sums = expected.repeat(repeats).into_iter().scan(0, |sum, item| {
            *sum += i64::from(item);
            Some(*sum)
        });
        assert!(
            queue
                .download(&offsets)
                .unwrap()
                .starts_with(&Vec::from_iter([0].into_iter().chain(sums)))
        );
        assert_eq!(queue.download(&counts).unwrap(), bins);
        assert_eq!(queue.download(&totals).unwrap(), [first_total as i32]);
    }
}

fn replays_with_any_storage<B: Backend>(queue: &Queue<B>, stream: sys::CUstream) {
    for repeats in [1, 1_000_000] {
        replays(queue, stream, &mut queue.temp_storage(1 << 20).unwrap(), repeats);
        replays(queue, stream, &mut queue.upload(&vec![0xff; 1 << 20]).unwrap(), repeats);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cust_replays_on_new_data() {
    alone(|| {
        let (_context, stream, queue) = start();
        replays_with_any_storage(&queue, stream.as_inner());
    });
}

/// Each frame takes another way through the sort: groups, no pass, one pass, a retry, and a short input.
#[test]
#[ignore = "needs a GPU"]
fn one_captured_sort_suits_any_keys() {
    const LEN: usize = 1_000_000;
    alone(|| {
        let (_context, stream, queue) = start();
        let plan = DeviceRadixSort::argsort::<u64, u32>(&queue, LEN).unwrap();
        let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
        let (mut input, mut count, mut order) =
            (queue.alloc(LEN).unwrap(), queue.alloc(1).unwrap(), queue.alloc(LEN).unwrap());
        let replay = capture(stream.as_inner(), || {
            plan.run(&mut temp, &Counted::new(&input, &count), &mut order, Ascending).unwrap()
        });

        let tied: fn(u64) -> u64 = |bits| (bits >> 59) * (0x0101 << 48) + (bits << 16 >> 16);
        for (len, key) in [
            (LEN, (|bits| bits) as fn(u64) -> u64),
            (LEN, |_| 7),
            (LEN - 9, |bits| bits & 0xf00),
            (LEN, tied),
            (99, tied),
        ] {
            let mut rng = fastrand::Rng::with_seed(len as u64);
            let keys = Vec::from_iter((0..LEN).map(|_| key(rng.u64(..))));
            queue.upload_into(&keys, &mut input).unwrap();
            queue.upload_into(&[len as u64], &mut count).unwrap();
            replay();
            let order = queue.download(&Counted::new(&order, &count)).unwrap();
            assert!(
                order
                    .into_iter()
                    .map(|index| index as usize)
                    .eq(warpfold_reference::argsort(&keys[..len], |a, b| a < b))
            );
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn cudarc_captures_only_without_event_tracking() {
    alone(|| {
        let context = CudaContext::new(0).unwrap();
        let stream = context.new_stream().unwrap();
        let (queue, handle) = (Queue::new(stream.clone()).unwrap(), stream.cu_stream().cast());
        replays_with_any_storage(&queue, handle);

        let plan = DeviceReduce::sum::<i32, i32>(&queue, 2).unwrap();
        let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
        let (input, mut total) =
            (stream.clone_htod(&[3, 4]).unwrap(), stream.alloc_zeros(1).unwrap());
        let _ =
            capture(handle, || refused(plan.run(&mut temp, &input, &mut total), "event tracking"));
        // SAFETY: everything here is on one stream.
        unsafe { context.disable_event_tracking() };
        capture(handle, || plan.run(&mut temp, &input, &mut total).unwrap())();
        assert_eq!(stream.clone_dtoh(&total).unwrap(), [7]);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_replay_reports_bad_data_each_time() {
    alone(|| {
        let (_context, stream, queue) = start();
        let (items, begins) =
            (queue.upload(&[1, 2, 3, 4]).unwrap(), queue.upload(&[0, 1]).unwrap());
        let (mut ends, mut sums) = (queue.alloc(2).unwrap(), queue.alloc(2).unwrap());
        let plan = DeviceSegmentedReduce::sum::<i32, i32>(&queue, 4, 2).unwrap();
        let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
        let replay = capture(stream.as_inner(), || {
            plan.run(&mut temp, &items, Segments::ranges(&begins, &ends), &mut sums).unwrap();
        });
        for bad in [9, -1] {
            queue.upload_into(&[3, bad], &mut ends).unwrap();
            replay();
            refused(queue.synchronize(), &format!("`ends` has {bad} at position 1"));
            queue.upload_into(&[3, 4], &mut ends).unwrap();
            replay();
            assert_eq!(queue.download(&sums).unwrap(), [6, 9]);
        }
    });
}

/// The frames have a few long groups, many short ones, and one.
#[test]
#[ignore = "needs a GPU"]
fn one_captured_chain_suits_segments_of_any_shape() {
    const LEN: usize = 500_000;
    const GROUPS: usize = 100_000;
    alone(|| {
        let (_context, stream, queue) = start();
        let grouping = DeviceRunLength::group_offsets::<u32, u32>(&queue, LEN).unwrap();
        let sort = DeviceSegmentedSort::sort_keys::<u32>(&queue, LEN, GROUPS).unwrap();
        let scan = DeviceSegmentedScan::inclusive_sum::<u32, u32>(&queue, LEN, GROUPS).unwrap();
        let top = DeviceTopK::segmented_top_k::<u32, i32>(&queue, LEN, GROUPS, 1).unwrap();
        let bytes =
            sort.temp_storage_bytes().max(scan.temp_storage_bytes()).max(top.temp_storage_bytes());
        let mut temp = queue.temp_storage(bytes).unwrap();
        let [mut groups, mut items, mut offsets, mut sums, mut best] =
            [LEN, LEN, GROUPS + 1, LEN, GROUPS].map(|len| queue.alloc::<u32>(len).unwrap());
        let mut places = queue.alloc(GROUPS).unwrap();
        let replay = capture(stream.as_inner(), || {
            grouping.run(&mut temp, &groups, &mut offsets).unwrap();
            let segments = Segments::offsets(&offsets);
            top.run(&mut temp, &items, segments, &mut best, &mut places, Ascending).unwrap();
            sort.run(&mut temp, &items, segments, &mut sums, Ascending).unwrap();
            scan.run_in_place(&mut temp, &mut sums, segments).unwrap();
        });

        for width in [70_001, 5, LEN] {
            let mut rng = fastrand::Rng::with_seed(width as u64);
            let mut frame = Vec::from_iter((0..LEN).map(|_| rng.u32(..1000)));
            queue
                .upload_into(&Vec::from_iter((0..LEN).map(|at| (at / width) as u32)), &mut groups)
                .unwrap();
            queue.upload_into(&frame, &mut items).unwrap();
            replay();
            let mut least = vec![u32::MAX; GROUPS];
            for (group, least) in frame.chunks_mut(width).zip(&mut least) {
                group.sort_unstable();
                *least = group[0];
                (1..group.len()).for_each(|at| group[at] += group[at - 1]);
            }
            assert!(
                queue.download(&sums).unwrap() == frame && queue.download(&best).unwrap() == least
            );
        }
    });
}
