//! Histograms.

use crate::both_ways;
use warpfold::histogram::{BinEdges, BinRange, Counter, DeviceHistogram, Layout, Level, Sample};
use warpfold::{Backend, Buffer, Queue, Result};

const ROWS: Layout = Layout::Rows { width: 1, height: 2, stride: 2 };

pub fn plans<B: Backend>(queue: &Queue<B>) -> Result<()> {
    let input = queue.upload(&[1_u8, 5, 5, 2])?;
    let (mut counts, mut wide) = (queue.alloc::<u32>(2)?, queue.alloc::<u64>(2)?);
    let edges: BinEdges<B, u8> = queue.bin_edges(&[0, 2, 9])?;
    assert_eq!(edges.bins(), queue.bin_edges::<f32>(&[0.0, 1.0, 2.0])?.bins());

    both_ways!(queue, DeviceHistogram::histogram_even::<u8, u32>(4, 2), |plan, temp| {
        plan.run(temp, &input, &mut counts, 0..4)?;
        plan.accumulating().run(temp, &input, &mut counts, 0..=9_i64)?;
        assert_eq!(queue.download(&counts)?, [3, 3]);
    });
    both_ways!(queue, DeviceHistogram::histogram_range::<u8, u64>(4, 2), |plan, temp| {
        plan.run(temp, &input, &mut wide, &edges)?;
        plan.accumulating().run(temp, &input, &mut wide, &edges)?;
        assert_eq!(queue.download(&wide)?, [2, 6]);
    });
    // How many channels a pixel has cannot be inferred from a run.
    let even = DeviceHistogram::multi_histogram_even::<u8, u32, 2, 1>(queue, 4, [2])?;
    let inferred =
        DeviceHistogram::multi_histogram_even::<_, _, 2, _>(queue, even.max_items(), [2])?;
    let temp = &mut queue.temp_storage(even.temp_storage_bytes())?;
    even.run(temp, &input, Layout::Packed, [&mut counts], [0..10])?;
    inferred.accumulating().run(temp, &input, ROWS, [&mut counts], [0..20])?;
    assert_eq!(queue.download(&counts)?, [3, 1]);

    let given = DeviceHistogram::multi_histogram_range::<u8, u64, 2, 1>(queue, 4, [2])?;
    let inferred =
        DeviceHistogram::multi_histogram_range::<_, _, 2, _>(queue, given.max_items(), [2])?;
    let temp = &mut queue.temp_storage(given.temp_storage_bytes())?;
    given.run(temp, &input, Layout::Packed, [&mut wide], [&edges])?;
    inferred.accumulating().run(temp, &input, ROWS, [&mut wide], [&edges])?;
    assert_eq!(queue.download(&wide)?, [2, 2]);
    Ok(())
}

/// Generic code names the bounds of a histogram.
fn counted<B: Backend, T: Sample, C: Counter>(
    queue: &Queue<B>,
    input: &Buffer<B, T>,
    (range, edges): (impl BinRange<T>, &[impl Level<T>]),
) -> Result<(Vec<C>, Vec<u64>)> {
    let mut counts = queue.alloc(2)?;
    DeviceHistogram::histogram_even(queue, 4, 2)?.run(
        &mut queue.alloc(0)?,
        input,
        &mut counts,
        range,
    )?;
    Ok((queue.download(&counts)?, queue.histogram_range::<T>(input, edges)?))
}

pub fn one_call<B: Backend>(queue: &Queue<B>) -> Result<()> {
    let input = &queue.upload(&[1.0_f32, 5.0, 5.0, 2.0])?;
    let (range, edges) = (0.0..8.0, [0.0, 4.0, 8.0]);
    assert_eq!(
        counted::<_, _, u32>(queue, input, (range.clone(), &edges))?,
        (vec![2, 2], vec![2, 2])
    );
    let all = [
        queue.histogram_even(input, 2, range.clone())?,
        queue.histogram_even::<f32>(input, 2, 1.0..=5.0)?,
        queue.histogram_range(input, &edges)?,
        queue
            .multi_histogram_even::<f32, 1, 1>(input, Layout::Packed, [2], [range.clone()])?
            .concat(),
        queue.multi_histogram_range::<f32, 1, 1>(input, Layout::Packed, [&edges])?.concat(),
    ];
    assert_eq!(all, [[2, 2]; 5]);
    assert_eq!(queue.multi_histogram_even::<_, 2, _>(input, ROWS, [2], [range])?, [[1, 1]]);
    assert_eq!(queue.multi_histogram_range::<_, 2, _>(input, ROWS, [&edges, &edges])?, [[1, 1]; 2]);
    Ok(())
}
