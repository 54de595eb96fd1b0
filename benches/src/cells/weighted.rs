//! Histograms with weights, which CUB lacks.

use super::{Cell, LARGE, Line};
use crate::cub::Args;
use crate::data::{Item, generate, random, skewed, uniform};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use warpfold::DeviceHistogram;
use warpfold::expr::col;
use warpfold::histogram::Total;
use warpfold_reference::Value;

pub fn cells() -> Vec<Cell> {
    fn cell<W: Item>(items: usize, bins: usize, entropy: f64, extra: Option<&'static str>) -> Cell
    where
        Total<W>: Value,
    {
        Line {
            bins: Some(bins),
            entropy: Some(entropy),
            extra,
            ..Line::new::<W>("weighted_histogram", items)
        }
        .cell(weights::<W>)
    }
    let mut cells = Vec::from_iter(
        [4, 128]
            .into_iter()
            .flat_map(|bins| [1.0, 0.201].map(|entropy| cell::<f32>(LARGE, bins, entropy, None))),
    );
    cells.extend([2048, 1 << 20].into_iter().flat_map(|bins| {
        [1.0, 0.201].map(|entropy| cell::<f32>(1 << 26, bins, entropy, Some("many_bins")))
    }));
    cells.push(cell::<f32>(1 << 20, 128, 1.0, None));
    cells.push(cell::<i64>(1 << 26, 4, 1.0, Some("five_weights")));
    cells
}

/// The samples are `i32`. The weights are whole numbers, so that their sums are exact in any order.
fn weights<W: Item>(rig: &Rig, line: Line) -> Result<Timing>
where
    Total<W>: Value,
{
    let (queue, bins, count) = (
        &rig.queue,
        line.bins.context("it has bins")?,
        if line.extra == Some("five_weights") { 5 } else { 1 },
    );
    let draw = if line.entropy == Some(1.0) { uniform::<i32> } else { skewed::<i32> };
    let (host, samples, _) = line.input(rig, |i| draw(i, bins as f64))?;
    let weight = |column: usize, row: u64| random(!row) >> (8 * column) & 0xff;
    let columns = (0..count).map(|column| {
        queue.upload(&generate(line.items, |row| W::from_f64(weight(column, row) as f64)))
    });
    let columns = columns.collect::<Result<Vec<_>, _>>()?;
    let weights = Vec::from_iter(columns.iter().map(col));

    let plan = DeviceHistogram::weighted_histogram(queue, line.items, bins, &samples, &weights)?;
    let (mut temp, mut sums) =
        (queue.temp_storage(plan.temp_storage_bytes())?, queue.alloc(count * bins)?);
    let traffic =
        Traffic { read: line.items * (4 + count * size_of::<W>()), written: 8 * sums.len() };
    let timing = rig.race("", Args::default(), traffic, || {
        plan.run(&mut temp, &samples, &weights, &mut sums, 0..bins)
    })?;

    let of_column = |column| {
        let mut sums = vec![0; bins];
        (0..).zip(&host).for_each(|(row, &bin)| sums[bin as usize] += weight(column, row));
        sums
    };
    let (expected, got): (Vec<_>, _) =
        ((0..count).into_par_iter().flat_map(of_column).collect(), queue.download(&sums)?);
    ensure!(
        got.iter().map(|sum| sum.exact().to_f64() as u64).eq(expected),
        "a sum differs from the reference"
    );
    Ok(timing)
}
