//! What warpfold costs besides its kernels.

use crate::kernels::Then;
use anyhow::Result;
use cust::prelude::{Module, Stream, StreamFlags};
use std::sync::Arc;
use std::time::Instant;
use warpfold::expr::col;
use warpfold::{
    DeviceHistogram, DeviceRadixSort, DeviceReduce, DeviceScan, DeviceSelect, Is, Queue,
};

const ITEMS: usize = 1 << 28;

fn timed<R>(name: &str, plan: impl FnOnce() -> warpfold::Result<R>) -> Result<R> {
    let start = Instant::now();
    let plan = plan()?;
    println!("{name}: {:.3} s", start.elapsed().as_secs_f64());
    Ok(plan)
}

/// The median host time of a call, from bursts that are short enough for the stream to take.
fn host_us(stream: &Stream, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut bursts = Vec::new();
    for _ in 0..101 {
        let start = Instant::now();
        (0..100).try_for_each(|_| call())?;
        bursts.push(start.elapsed().as_secs_f64() * 1e4);
        stream.synchronize()?;
    }
    Ok(*bursts.select_nth_unstable_by(50, f64::total_cmp).1)
}

pub fn report() -> Result<()> {
    // SAFETY: no other thread has started yet.
    unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };
    let _context = cust::quick_init()?;
    let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None)?);
    let queue = Queue::new(Arc::clone(&stream))?;

    let select = timed("first plan, select i32, the process's first", || {
        DeviceSelect::r#if::<i32, _>(&queue, ITEMS)
    })?;
    let bytes = timed("first plan, select i8", || DeviceSelect::r#if::<i8, Is<i8>>(&queue, ITEMS))?;
    let sum = timed("first plan, sum i32", || DeviceReduce::sum::<i32, i32>(&queue, ITEMS))?;
    let scan =
        timed("first plan, scan i32", || DeviceScan::inclusive_sum::<i32, i32>(&queue, ITEMS))?;
    timed("first plan, scan by key", || {
        DeviceScan::inclusive_sum_by_key::<u32, f32, f32>(&queue, ITEMS)
    })?;
    let sort = timed("first plan, sort u32", || DeviceRadixSort::sort_keys::<u32>(&queue, ITEMS))?;
    let other = Stream::new(StreamFlags::NON_BLOCKING, None)?;
    timed("a queue on another stream, and the same plan there", || {
        DeviceRadixSort::sort_keys::<u32>(&Queue::new(other)?, ITEMS)
    })?;
    timed("first plan, reduce of 512-byte items", || {
        DeviceReduce::reduce::<[[u32; 2]; 64], Then>(&queue, ITEMS)
    })?;
    let histogram = timed("first plan, histogram i32, 128 bins", || {
        DeviceHistogram::histogram_even::<i32, u32>(&queue, ITEMS, 128)
    })?;
    let large = timed("first plan, histogram f32, 2^21 bins", || {
        DeviceHistogram::histogram_even::<f32, u32>(&queue, ITEMS, 1 << 21)
    })?;

    println!(
        "temp bytes at 2^28 items: select i32 {}, select i8 {}, sort u32 {}",
        select.temp_storage_bytes(),
        bytes.temp_storage_bytes(),
        sort.temp_storage_bytes()
    );
    println!(
        "temp bytes at 2^28 items: sum {}, scan i32 {}, histogram of 2^21 bins {}",
        sum.temp_storage_bytes(),
        scan.temp_storage_bytes(),
        large.temp_storage_bytes()
    );

    // On owned storage each run is one launch.
    let mut temp =
        queue.temp_storage(select.temp_storage_bytes().max(scan.temp_storage_bytes()))?;
    let (input, mut output, mut total) = (queue.alloc(256)?, queue.alloc(256)?, queue.alloc(1)?);
    let (mut count, mut counts) = (queue.alloc(1)?, queue.alloc(128)?);
    let [quantity, price, discount] =
        [queue.alloc::<f32>(256)?, queue.alloc(256)?, queue.alloc(256)?];
    let q6 = || {
        let wanted = col(&input).inside(365..730)
            & col(&discount).inside(0.05..=0.07)
            & col(&quantity).lt(24.0);
        (col(&price) * col(&discount)).filter(wanted)
    };
    let (query, mut revenue) = (q6(), queue.alloc(1)?);
    let fused = timed("first plan, sum of query 6", || {
        DeviceReduce::sum::<f32, f64>(&queue, ITEMS)?.for_input(&query)
    })?;
    timed("first plan, scan of an expression", || {
        scan.clone().for_input(&(col(&input) * col(&price).cast() + 1))
    })?;
    timed("first plan, select by query 6", || {
        DeviceSelect::flagged(&queue, ITEMS)?.for_inputs(&price, &query.gt(0.0))
    })?;
    timed("first plan, weighted histogram", || {
        DeviceHistogram::weighted_histogram(&queue, ITEMS, 4, &input, &[q6(), col(&price)])
    })?;
    let module = Module::from_ptx(
        ".version 7.4\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }",
        &[],
    )?;
    let empty = module.get_function("empty")?;
    // SAFETY: the kernel takes nothing and does nothing.
    let bare = host_us(&stream, || Ok(unsafe { stream.launch(&empty, 1, 32, 0, &[]) }?))?;
    let runs = [
        (
            "select",
            host_us(&stream, || {
                Ok(select.run(&mut temp, &input, &mut output, &mut count, Is::less_than(1))?)
            })?,
        ),
        ("scan", host_us(&stream, || Ok(scan.run(&mut temp, &input, &mut output)?))?),
        ("sum", host_us(&stream, || Ok(sum.run(&mut temp, &input, &mut total)?))?),
        ("sum of query 6", host_us(&stream, || Ok(fused.run(&mut temp, &query, &mut revenue)?))?),
        (
            "the same, built anew",
            host_us(&stream, || Ok(fused.run(&mut temp, &q6(), &mut revenue)?))?,
        ),
        (
            "histogram",
            host_us(&stream, || Ok(histogram.run(&mut temp, &input, &mut counts, 0..1000)?))?,
        ),
    ];
    for (name, us) in runs {
        println!(
            "host time, {name}: {us:.2} us, which is {:.2} more than launching an empty kernel",
            us - bare
        );
    }

    // By plan, the same work is a run and the download of its scalar or a wait.
    let compare =
        |name: &str, planned: &mut dyn FnMut() -> Result<()>, one_call: &dyn Fn() -> Result<()>| {
            let (planned, one_call) = (host_us(&stream, planned)?, host_us(&stream, one_call)?);
            println!(
                "one call, {name}: {one_call:.2} us, which is {:.2} more than by plan",
                one_call - planned
            );
            anyhow::Ok(())
        };
    compare(
        "select",
        &mut || {
            select.run(&mut temp, &input, &mut output, &mut count, Is::less_than(1))?;
            Ok(queue.download(&count).map(drop)?)
        },
        &|| Ok(queue.select_if(&input, Is::less_than(1)).map(drop)?),
    )?;
    compare(
        "scan",
        &mut || Ok(scan.run(&mut temp, &input, &mut output).and_then(|()| queue.synchronize())?),
        &|| Ok(queue.inclusive_sum::<i32, i32>(&input).map(drop)?),
    )?;
    compare(
        "sum",
        &mut || {
            Ok(sum
                .run(&mut temp, &input, &mut total)
                .and_then(|()| queue.download(&total).map(drop))?)
        },
        &|| Ok(queue.sum::<i32, i32>(&input).map(drop)?),
    )?;
    compare(
        "histogram",
        &mut || {
            histogram.run(&mut temp, &input, &mut counts, 0..1000)?;
            Ok(queue.download(&counts).map(drop)?)
        },
        &|| Ok(queue.histogram_even(&input, 128, 0..1000).map(drop)?),
    )?;

    compare(
        "sum of query 6",
        &mut || {
            Ok(fused
                .run(&mut temp, &query, &mut revenue)
                .and_then(|()| queue.download(&revenue).map(drop))?)
        },
        &|| Ok(queue.sum::<f32, f64>(&query).map(drop)?),
    )?;

    let edges = Vec::from_iter((0..1_000_000).map(|edge| edge as f32));
    timed("a million edges", || queue.bin_edges::<f32>(&edges)).map(drop)
}
