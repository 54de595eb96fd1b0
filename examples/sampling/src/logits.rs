//! Where the logits come from.

use anyhow::{Context, Result, bail, ensure};
use npyz::{NpyFile, Order};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

pub struct Logits {
    pub items: Vec<f32>,
    /// The rows, and the tokens in each.
    pub shape: [usize; 2],
}

/// The number of items of a `shape` that can be sampled.
fn len_of(shape @ [rows, width]: [usize; 2]) -> Result<usize> {
    let len = rows.checked_mul(width).filter(|len| (1..=1 << 31).contains(len));
    len.with_context(|| format!("the shape {shape:?} must have from 1 to 2^31 logits"))
}

impl Logits {
    pub fn read(path: &Path) -> Result<Self> {
        let file = NpyFile::new(BufReader::new(File::open(path)?))
            .context("it is not a valid .npy file")?;
        let shape = match *file.shape() {
            [width] => [1, width as usize],
            [rows, width] => [rows as usize, width as usize],
            ref other => bail!("its shape is {other:?}; it must be one row, or a matrix of rows"),
        };
        let (len, dtype) = (len_of(shape)?, file.dtype().descr());
        ensure!(file.order() == Order::C, "it is in Fortran order; it must be in C order");
        let items = file
            .data()
            .ok()
            .with_context(|| format!("its dtype is {dtype}; it must be float32"))?;
        let items = items
            .collect::<Result<_, _>>()
            .with_context(|| format!("it is truncated: its header promises {len} items"))?;
        Ok(Self { items, shape })
    }

    /// A bell curve, with one token in eight masked out.
    pub fn generate(shape: [usize; 2]) -> Result<Self> {
        let mut rng = fastrand::Rng::with_seed(1);
        let logit = |_| match rng.u8(..8) {
            0 => f32::NEG_INFINITY,
            _ => (0..12).map(|_| 3.0 * (rng.f32() - 0.5)).sum(),
        };
        Ok(Self { items: (0..len_of(shape)?).map(logit).collect(), shape })
    }
}
