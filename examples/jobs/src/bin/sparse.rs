//! Builds a sparse matrix in CSR form from unsorted triplets, and multiplies a vector by it.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use warpfold::Direction::Ascending;
use warpfold::expr::{col, lookup};
use warpfold::{Backend, Buffer, Queue, Segments};

const SIZE: usize = 2000;

struct Csr<B> {
    offsets: Buffer<B, u32>,
    columns: Buffer<B, u32>,
    values: Buffer<B, f64>,
}

impl<B: Backend> Csr<B> {
    /// Values with the same row and column are summed.
    fn new(
        queue: &Queue<B>,
        rows: &Buffer<B, u32>,
        columns: &Buffer<B, u32>,
        values: &Buffer<B, f64>,
    ) -> Result<Self> {
        let place = col(rows).cast::<u64>() << 32 | col(columns).cast::<u64>();
        let (places, values) = queue.sort_pairs(&place, values, Ascending)?;
        let (places, values) = queue.sum_by_key(&places, &values)?;
        let (rows, columns) =
            queue.evaluate((&(col(&places) >> 32), &col(&places).cast::<u32>()))?;
        Ok(Self { offsets: queue.group_offsets(&rows, SIZE)?, columns, values })
    }

    fn times(&self, queue: &Queue<B>, vector: &Buffer<B, f64>) -> Result<Buffer<B, f64>> {
        let products = col(&self.values) * lookup(vector, col(&self.columns));
        Ok(queue.segmented_sum(&products, Segments::offsets(&self.offsets))?)
    }
}

fn run<B: Backend>(queue: &Queue<B>) -> Result<()> {
    // The first rows are long and full of duplicates, and many later ones are empty. Whole numbers add exactly in any order.
    let mut rng = fastrand::Rng::with_seed(1);
    let rows = Vec::from_iter((0..30_000).map(|_| (rng.f64().powi(8) * SIZE as f64) as u32));
    let columns = Vec::from_iter(rows.iter().map(|_| rng.u32(..SIZE as u32)));
    let [values, vector] =
        [rows.len(), SIZE].map(|len| Vec::from_iter((0..len).map(|_| f64::from(rng.i8(..)))));

    let matrix =
        Csr::new(queue, &queue.upload(&rows)?, &queue.upload(&columns)?, &queue.upload(&values)?)?;
    let product = queue.download(&matrix.times(queue, &queue.upload(&vector)?)?)?;

    let (mut entries, mut expected) = (BTreeMap::new(), vec![0.0; SIZE]);
    for ((&row, &column), value) in rows.iter().zip(&columns).zip(values) {
        *entries.entry((row, column)).or_insert(0.0) += value;
        expected[row as usize] += value * vector[column as usize];
    }
    let offsets = queue.download(&matrix.offsets)?;
    let found_rows =
        (0..).zip(offsets.windows(2)).flat_map(|(row, ends)| (ends[0]..ends[1]).map(move |_| row));
    let found =
        found_rows.zip(queue.download(&matrix.columns)?).zip(queue.download(&matrix.values)?);
    ensure!(found.eq(entries), "the matrix differs from the host's");
    ensure!(product == expected, "the product differs from the host's");
    println!(
        "{} triplets became {} entries, and the product is as on the host.",
        rows.len(),
        matrix.values.len()
    );
    Ok(())
}

fn main() -> Result<()> {
    harness::on_best_device!(run)
}

#[test]
fn agrees_with_the_host() {
    main().unwrap();
}
