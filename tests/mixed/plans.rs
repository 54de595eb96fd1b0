//! Plans and temp storage: sizes, reuse, lifetimes and threads.

use warpfold::histogram::{BinEdges, HistogramEven};
use warpfold::reduce::Sum;
use warpfold::select::SelectIf;
use warpfold::{
    Buffer, Counted, DeviceHistogram, DeviceReduce, DeviceRunLength, DeviceScan,
    DeviceSegmentedReduce, DeviceSegmentedScan, DeviceSegmentedSort, DeviceSelect, DeviceTopK, Is,
    Plus, Queue, Temp, TempStorage,
};
use warpfold_tests::{Tested, Trial, on_every_backend};

on_every_backend!(
    temp_sizes_are_small_and_never_shrink,
    temp_sizes_of_segments_never_shrink,
    dirty_storage_serves_any_length,
    owned_storage_keeps_nothing_of_a_reduce,
    bin_counts_come_in_any_order,
    a_pipeline_needs_no_host_wait,
    things_may_be_dropped_while_work_is_queued,
    threads_do_not_disturb_each_other,
    float_sums_repeat_bit_for_bit,
);

fn temp_sizes_are_small_and_never_shrink<B: Tested>() {
    let queue = B::queue(3);
    let sizes = |n| {
        [
            DeviceSelect::r#if::<u8, Is<u8>>(&queue, n).unwrap().temp_storage_bytes(),
            DeviceSelect::r#if::<f64, Is<f64>>(&queue, n).unwrap().temp_storage_bytes(),
            DeviceReduce::arg_max::<f32>(&queue, n).unwrap().temp_storage_bytes(),
            DeviceReduce::reduce_by_key::<i32, f32, Plus>(&queue, n).unwrap().temp_storage_bytes(),
            DeviceScan::inclusive_sum::<f32, f32>(&queue, n).unwrap().temp_storage_bytes(),
            DeviceScan::exclusive_sum_by_key::<u8, u8, u64>(&queue, n)
                .unwrap()
                .temp_storage_bytes(),
        ]
    };
    let lengths =
        std::iter::successors(Some(0_usize), |n| Some(n + n / 16 + 1)).take_while(|&n| n < 1 << 38);
    let all: Vec<_> = lengths.map(sizes).collect();
    assert!((0..6).all(|plan| all.is_sorted_by_key(|sizes| sizes[plan])));
    let [bytes, doubles, reduce, _, scan, _] = sizes(1 << 28);
    assert!(scan < (4 << 28) / 500);
    assert!(bytes < (1 << 28) / 1000 && doubles < (8 << 28) / 1000 && reduce < 1 << 20);
}

fn temp_sizes_of_segments_never_shrink<B: Tested>() {
    let queue = B::queue(3);
    let sizes = |(n, segments)| {
        [
            DeviceSegmentedReduce::sum::<f32, f32>(&queue, n, segments)
                .unwrap()
                .temp_storage_bytes(),
            DeviceSegmentedScan::inclusive_sum::<f32, f32>(&queue, n, segments)
                .unwrap()
                .temp_storage_bytes(),
            DeviceSegmentedSort::sort_keys::<f32>(&queue, n, segments)
                .unwrap()
                .temp_storage_bytes(),
            DeviceRunLength::decode::<f32>(&queue, segments).unwrap().temp_storage_bytes(),
            DeviceTopK::top_k::<f64, u64>(&queue, n, 2048).unwrap().temp_storage_bytes(),
            DeviceTopK::segmented_top_k::<f32, u64>(&queue, n, segments, 50)
                .unwrap()
                .temp_storage_bytes(),
        ]
    };
    let lengths =
        std::iter::successors(Some(0_usize), |n| Some(n + n / 4 + 1)).take_while(|&n| n < 1 << 34);
    for shape in [|n| (n, 1), |n| (n, n / 8), |n| (1 << 20, n)] as [fn(usize) -> _; 3] {
        let all: Vec<_> = lengths.clone().map(shape).map(sizes).collect();
        assert!((0..6).all(|plan| all.is_sorted_by_key(|sizes| sizes[plan])));
    }
    let [reduce, scan, sort, _, top_k, _] = sizes((1 << 32, 1000));
    assert!(reduce < 2 << 20, "{reduce}");
    assert!(scan < (1 << 32) / 4 + (4 << 32) / 250, "{scan}");
    assert!(sort < (4 << 32) + (1 << 32) / 20 + (1 << 20), "{sort}");
    assert!(top_k < 80_000_000);
}

/// Three primitives, with their buffers, in one struct.
struct Pipeline<B> {
    queue: Queue<B>,
    select: SelectIf<B, i32>,
    sum: Sum<B, i32, i64>,
    histogram: HistogramEven<B, i32>,
    kept: Buffer<B, i32>,
    count: Buffer<B, u64>,
    total: Buffer<B, i64>,
    counts: Buffer<B, u32>,
}

impl<B: Tested> Pipeline<B> {
    fn new(queue: Queue<B>, max_items: usize) -> warpfold::Result<Self> {
        Ok(Self {
            select: DeviceSelect::r#if(&queue, max_items)?,
            sum: DeviceReduce::sum(&queue, max_items)?,
            histogram: DeviceHistogram::histogram_even(&queue, max_items, 4)?,
            kept: queue.upload(&vec![-1; max_items])?,
            count: queue.upload(&[u64::MAX])?,
            total: queue.upload(&[-1])?,
            counts: queue.upload(&[7; 4])?,
            queue,
        })
    }

    fn temp_bytes(&self) -> usize {
        self.select
            .temp_storage_bytes()
            .max(self.sum.temp_storage_bytes())
            .max(self.histogram.temp_storage_bytes())
    }

    /// Selects the items below `threshold` from the first `len` of 0, 1, 2, ..., and sums and bins them.
    fn check(
        &mut self,
        temp: &mut impl Temp<B>,
        rising: &Buffer<B, i32>,
        len: usize,
        threshold: i32,
    ) -> warpfold::Result<()> {
        self.select.run(
            temp,
            &rising.view().slice(..len)?,
            &mut self.kept,
            &mut self.count,
            Is::less_than(threshold),
        )?;
        let kept = Counted::new(&self.kept, &self.count);
        self.sum.run(temp, &kept, &mut self.total)?;
        self.histogram.run(temp, &kept, &mut self.counts, 0..400)?;

        let n = threshold.min(len as i32);
        assert!(self.queue.download(&kept)?.into_iter().eq(0..n));
        assert_eq!(self.queue.download(&self.total)?, [i64::from(n) * i64::from(n - 1) / 2]);
        assert_eq!(
            self.queue.download(&self.counts)?,
            [0, 100, 200, 300].map(|start| (n - start).clamp(0, 100) as u32)
        );
        Ok(())
    }
}

fn rising<B: Tested>(queue: &Queue<B>, len: usize) -> Buffer<B, i32> {
    queue.upload(&Vec::from_iter(0..len as i32)).unwrap()
}

fn dirty_storage_serves_any_length<B: Tested>() {
    let queue = B::queue(0);
    let (mut pipeline, input) =
        (Pipeline::new(queue.clone(), 1 << 20).unwrap(), rising(&queue, 1 << 20));
    let mut bytes = queue.upload(&vec![0xff_u8; pipeline.temp_bytes() + 1]).unwrap();
    for len in [0, 1 << 20, 1, 0, 1000] {
        pipeline.check(&mut bytes.view_mut().slice(1..).unwrap(), &input, len, 900_000).unwrap();
    }
}

fn a_pipeline_needs_no_host_wait<B: Tested>() {
    let queue = B::queue(1);
    let (mut pipeline, input) =
        (Pipeline::new(queue.clone(), 100_000).unwrap(), rising(&queue, 100_000));
    let mut temp = queue.temp_storage(pipeline.temp_bytes()).unwrap();
    for threshold in [77_777, 0, 250, i32::MAX] {
        pipeline.check(&mut temp, &input, 100_000, threshold).unwrap();
    }
}

fn owned_storage_keeps_nothing_of_a_reduce<B: Tested>() {
    let queue = B::queue(3);
    let (input, plan) =
        (rising(&queue, 9000), DeviceReduce::sum::<i32, i64>(&queue, 9000).unwrap());
    let (mut temp, mut total) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(1).unwrap());
    // The last block has the least to do, so it often looks for the others' totals before they are sent.
    for start in 0..100 {
        plan.run(&mut temp, &input.view().slice(start..start + 4200).unwrap(), &mut total).unwrap();
        assert_eq!(queue.download(&total).unwrap(), [(start as i64..start as i64 + 4200).sum()]);
    }
}

fn bin_counts_come_in_any_order<B: Tested>() {
    for architecture in [0, 3] {
        let queue = B::queue(architecture);
        let (input, mut temp) = (rising(&queue, 70_000), queue.temp_storage(0).unwrap());
        // Either side of what fits in 64 KiB and in 227 KiB of shared memory.
        let sizes = [128, 2048, 58_112, 1, 16_383, 1 << 21, 58_111, 16_384, 256];
        let plans = sizes.map(|bins| {
            (bins, DeviceHistogram::histogram_even::<i32, u32>(&queue, 70_000, bins).unwrap())
        });
        for (bins, plan) in plans.iter().chain(plans.iter().rev()) {
            let mut counts = queue.alloc(*bins).unwrap();
            plan.run(&mut temp, &input, &mut counts, 0..*bins).unwrap();
            assert!(
                queue
                    .download(&counts)
                    .unwrap()
                    .into_iter()
                    .eq((0..*bins).map(|bin| u32::from(bin < 70_000))),
                "{bins} bins"
            );
        }
    }
}

fn things_may_be_dropped_while_work_is_queued<B: Tested>() {
    let (queue, len) = (B::new_queue(0), if B::ON_GPU { 1 << 26 } else { 1 << 16 });
    let (input, mut total) = (rising(&queue, len), queue.alloc::<i64>(1).unwrap());
    let (plan, reader) = (DeviceReduce::sum(&queue, len).unwrap(), queue.clone());
    let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
    drop(queue);
    (0..20).for_each(|_| plan.run(&mut temp, &input, &mut total).unwrap());
    drop((plan, temp, input));

    let _reuses_the_memory = reader.upload(&vec![-1; len]).unwrap();
    assert_eq!(reader.download(&total).unwrap(), [len as i64 * (len as i64 - 1) / 2]);
}

fn threads_do_not_disturb_each_other<B: Tested>() {
    fn is_send_and_sync<T: Send + Sync + 'static>() {}
    is_send_and_sync::<(Pipeline<B>, TempStorage<B>, BinEdges<B, f32>, warpfold::Error)>();

    // Three calls a round, on eight threads: over 10,000 on a GPU.
    let (rounds, len) = if B::ON_GPU { (420, 300_000) } else { (3, 20_000) };
    std::thread::scope(|scope| {
        for seed in 0..8 {
            // Made here and used there, where no context is current.
            let mut pipeline = Pipeline::new(B::new_queue(seed), len).unwrap();
            scope.spawn(move || {
                let (queue, mut rng) = (pipeline.queue.clone(), fastrand::Rng::with_seed(seed));
                let (input, mut temp) =
                    (rising(&queue, len), queue.temp_storage(pipeline.temp_bytes()).unwrap());
                (0..rounds).for_each(|_| {
                    pipeline
                        .check(&mut temp, &input, rng.usize(..=len), rng.i32(0..len as i32))
                        .unwrap()
                });
            });
        }
    });
}

fn float_sums_repeat_bit_for_bit<B: Tested>() {
    let mut t = Trial::<B>::plain();
    let (runs, len) = if B::ON_GPU { (1000, 5_000_001) } else { (12, 100_001) };
    let values = t
        .queue
        .upload(&(0..len).map(|_| (t.rng.f32() - 0.5) * t.rng.f32().powi(-3)).collect::<Vec<_>>())
        .unwrap();
    let keys = t.queue.upload(&(0..len).map(|i| (i * 3 / len) as u8).collect::<Vec<_>>()).unwrap();
    let (sum, by_key) = (
        DeviceReduce::sum::<f32, f32>(&t.queue, len).unwrap(),
        DeviceReduce::reduce_by_key(&t.queue, len).unwrap(),
    );
    let mut temp =
        t.queue.temp_storage(sum.temp_storage_bytes().max(by_key.temp_storage_bytes())).unwrap();
    let (mut results, mut firsts, mut count) = (
        t.queue.alloc::<f32>(4 * runs).unwrap(),
        t.queue.alloc(3).unwrap(),
        t.queue.alloc(1).unwrap(),
    );

    for run in 0..runs {
        let (mut total, mut totals) =
            results.view_mut().slice(4 * run..4 * run + 4).unwrap().split_at(1).unwrap();
        sum.run(&mut temp, &values, &mut total).unwrap();
        by_key.run(&mut temp, &keys, &values, &mut firsts, &mut totals, &mut count, Plus).unwrap();
    }
    let bits = t.queue.download(&results.view().cast::<[u32; 4]>().unwrap()).unwrap();
    assert!(!bits[0].contains(&0) && bits.iter().all(|run| *run == bits[0]));
}
