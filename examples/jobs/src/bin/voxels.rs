//! Thins a point cloud to the centroid of each occupied cell of a grid.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use warpfold::Direction::Ascending;
use warpfold::expr::{col, field};
use warpfold::{Backend, Buffer, Queue, Segments};

const SIDE: f32 = 0.25;
/// A key has 21 bits for each axis, so the grid reaches this many cells from the origin. Points outside it, or with a NaN, are dropped.
const REACH: f32 = (1 << 20) as f32;

/// A column for each axis, in the order of the cells.
fn centroids<B: Backend>(
    queue: &Queue<B>,
    points: &Buffer<B, [f32; 3]>,
) -> Result<Vec<Buffer<B, f32>>> {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let cell = (field(points, |point| &point[axis]) / SIDE).floor();
        (&cell + REACH).cast::<u64>().filter(cell.inside(-REACH..REACH))
    });
    let (cells, points) = queue.sort_pairs(&(x << 42 | y << 21 | z), points, Ascending)?;
    let (_, counts) = queue.run_length_encode::<_, u32>(&cells)?;
    let offsets = queue.offsets_from_counts::<_, u32>(&counts)?;
    let mean = |axis: usize| {
        let sums = queue.segmented_sum::<_, f64>(
            &field(&points, |point| &point[axis]),
            Segments::offsets(&offsets),
        )?;
        Ok(queue.evaluate(&(col(&sums) / col(&counts).cast::<f64>()).cast::<f32>())?)
    };
    (0..3).map(mean).collect()
}

/// A scan of a bumpy floor, in which some rays never came back.
fn cloud() -> Vec<[f32; 3]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let point = |ray| {
        let [x, y] = [(); 2].map(|()| 8.0 * (rng.f32() - rng.f32()));
        [x, y, if ray % 97 == 0 { f32::NAN } else { (x * y).sin() / 3.0 }]
    };
    (0..30_000).map(point).collect()
}

fn run<B: Backend>(queue: &Queue<B>) -> Result<()> {
    let points = cloud();
    let found = centroids(queue, &queue.upload(&points)?)?;

    let mut cells = BTreeMap::<_, Vec<_>>::new();
    for point in points.iter().filter(|point| point.iter().all(|x| x.is_finite())) {
        cells.entry(point.map(|x| (x / SIDE).floor() as i32)).or_default().push(point);
    }
    for (axis, found) in found.iter().enumerate() {
        let found = queue.download(found)?;
        ensure!(
            found.len() == cells.len(),
            "there are {} centroids for {} cells",
            found.len(),
            cells.len()
        );
        for (found, (cell, points)) in found.into_iter().zip(&cells) {
            let mean = points.iter().map(|point| f64::from(point[axis])).sum::<f64>()
                / points.len() as f64;
            ensure!(
                (f64::from(found) - mean).abs() < 1e-5,
                "cell {cell:?} has {found} on axis {axis}, not {mean}"
            );
        }
    }
    println!("{} points became {} centroids, as on the host.", points.len(), cells.len());
    Ok(())
}

fn main() -> Result<()> {
    harness::on_best_device!(run)
}

#[test]
fn agrees_with_the_host() {
    main().unwrap();
}
