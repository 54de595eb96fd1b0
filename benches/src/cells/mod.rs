//! The list of cells. Each checks its answer against the reference before its time counts.

#[cfg(any(
    feature = "segmented",
    feature = "segmented_scan",
    feature = "segmented_sort",
    feature = "runs",
    feature = "top_k"
))]
mod cuts;
#[cfg(feature = "expression")]
mod expression;
#[cfg(feature = "histogram")]
mod histogram;
#[cfg(feature = "merge")]
mod merge;
#[cfg(any(feature = "merge", feature = "sort"))]
mod ordering;
#[cfg(feature = "reduce")]
mod reduce;
#[cfg(feature = "select")]
mod relatives;
#[cfg(feature = "runs")]
mod runs;
#[cfg(feature = "scan")]
mod scan;
#[cfg(feature = "segmented")]
mod segmented;
#[cfg(feature = "segmented_scan")]
mod segmented_scan;
#[cfg(feature = "segmented_sort")]
mod segmented_sort;
#[cfg(feature = "select")]
mod select;
#[cfg(feature = "sort")]
pub mod sort;
#[cfg(feature = "top_k")]
mod top_k;
#[cfg(feature = "transform")]
mod transform;
#[cfg(feature = "expression")]
mod weighted;

use crate::cub::Args;
use crate::data::{Item, generate};
use crate::rig::{Rig, Timing};
use anyhow::{Result, ensure};
use bytemuck::Pod;
use rayon::prelude::*;
use serde::Serialize;
use warpfold::backend::Cust;
use warpfold::{Buffer, Input};

const SIZES: [usize; 4] = [1 << 16, 1 << 20, 1 << 24, LARGE];
const LARGE: usize = 1 << 28;

/// One line of the output.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Line {
    pub primitive: &'static str,
    #[serde(rename = "type")]
    pub item: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<&'static str>,
    pub items: usize,
    pub kept: Option<f64>,
    pub bins: Option<usize>,
    pub entropy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_len: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segment_len: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub k: Option<usize>,
    pub extra: Option<&'static str>,
    pub us: Option<f64>,
    pub cub_us: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plain_us: Option<f64>,
    pub limit_us: Option<f64>,
    pub ok: bool,
}

impl Line {
    fn new<T: Item>(primitive: &'static str, items: usize) -> Self {
        Self { primitive, item: T::NAME, items, ..Self::default() }
    }

    fn extra(self, name: &'static str) -> Self {
        Self { extra: Some(name), ..self }
    }

    fn cell(self, run: impl Fn(&Rig, Self) -> Result<Timing> + 'static) -> Cell {
        Cell { line: self, run: Box::new(move |rig| run(rig, self)) }
    }

    /// CUB's method for this primitive and type.
    fn method(&self) -> String {
        Vec::from_iter([self.primitive, self.item].into_iter().chain(self.value_type)).join("_")
    }

    /// The items on the host and on the device, and how many of them to skip to be misaligned if the cell is.
    fn input<T: Pod + Send>(
        &self,
        rig: &Rig,
        item: impl Fn(u64) -> T + Sync,
    ) -> Result<(Vec<T>, Buffer<Cust, T>, usize)> {
        let skip = usize::from(self.extra == Some("misaligned"));
        let host = generate(self.items + skip, item);
        let device = rig.queue.upload(&host)?;
        Ok((host, device, skip))
    }

    /// The arguments that most of CUB's methods share.
    fn args<T: Pod, U: Pod>(&self, input: &Buffer<Cust, T>, output: &Buffer<Cust, U>) -> Args {
        Args {
            input: input.view().address(),
            output: output.view().address(),
            items: self.items as i32,
            ..Args::default()
        }
    }

    pub fn name(&self) -> String {
        let items = if self.items.is_power_of_two() {
            format!("2^{}", self.items.ilog2())
        } else {
            self.items.to_string()
        };
        let optional = [
            self.value_type.map(|_| "pairs".into()),
            self.data.map(String::from),
            self.kept.map(|kept| format!("kept={kept}")),
            self.bins.map(|bins| format!("bins={bins}")),
            self.entropy.map(|entropy| format!("entropy={entropy}")),
            self.run_len.map(|run_len| format!("run_len={run_len}")),
            self.segment_len.map(|len| format!("segment_len={len}")),
            self.rows.map(|rows| format!("rows={rows}")),
            self.k.map(|k| format!("k={k}")),
            self.extra.map(|extra| format!("extra {extra}")),
        ];
        optional
            .into_iter()
            .flatten()
            .fold(format!("{} {} {items}", self.primitive, self.item), |name, word| {
                name + " " + &word
            })
    }

    /// Whether the name has every word of `filter`, and none that it marks with `!`.
    pub fn matches(&self, filter: &str) -> bool {
        let name = self.name();
        let has = |word: &str| name.split(' ').any(|own| own == word);
        filter
            .split_whitespace()
            .all(|word| word.strip_prefix('!').map_or(has(word), |word| !has(word)))
    }
}

type Run = Box<dyn Fn(&Rig) -> Result<Timing>>;

pub struct Cell {
    pub line: Line,
    pub run: Run,
}

fn check<T: Pod>(rig: &Rig, output: &impl Input<Cust, T>, expected: &[T]) -> Result<()> {
    let got = rig.queue.download(output)?;
    let (got, expected): (&[u8], &[u8]) =
        (bytemuck::cast_slice(&got), bytemuck::cast_slice(expected));
    let same = got.len() == expected.len()
        && got.par_chunks(1 << 20).zip(expected.par_chunks(1 << 20)).all(|(a, b)| a == b);
    ensure!(same, "the answer differs from the reference");
    Ok(())
}

pub fn all() -> Vec<Cell> {
    fn axes<T: Item + warpfold::SumOf<T>>() -> Vec<Cell> {
        let families: &[fn(usize) -> Vec<Cell>] = &[
            #[cfg(feature = "select")]
            select::axes::<T>,
            #[cfg(feature = "reduce")]
            reduce::axes::<T>,
            #[cfg(feature = "histogram")]
            histogram::axes::<T>,
            #[cfg(feature = "scan")]
            scan::axes::<T>,
        ];
        SIZES
            .into_iter()
            .flat_map(|items| families.iter().flat_map(move |cells| cells(items)))
            .collect()
    }
    let lists = [
        axes::<i8>,
        axes::<i16>,
        axes::<i32>,
        axes::<i64>,
        axes::<f32>,
        axes::<f64>,
        #[cfg(feature = "select")]
        select::extras,
        #[cfg(feature = "select")]
        relatives::extras,
        #[cfg(feature = "reduce")]
        reduce::extras,
        #[cfg(feature = "histogram")]
        histogram::extras,
        #[cfg(feature = "histogram")]
        histogram::cliffs,
        #[cfg(feature = "scan")]
        scan::others,
        #[cfg(feature = "sort")]
        sort::axes,
        #[cfg(feature = "sort")]
        sort::extras,
        #[cfg(feature = "merge")]
        merge::axes,
        #[cfg(feature = "merge")]
        merge::extras,
        #[cfg(feature = "segmented")]
        segmented::axes,
        #[cfg(feature = "segmented")]
        segmented::extras,
        #[cfg(feature = "segmented_scan")]
        segmented_scan::cells,
        #[cfg(feature = "segmented_sort")]
        segmented_sort::cells,
        #[cfg(feature = "top_k")]
        top_k::cells,
        #[cfg(feature = "runs")]
        runs::cells,
        #[cfg(feature = "expression")]
        expression::cells,
        #[cfg(feature = "expression")]
        weighted::cells,
        #[cfg(feature = "transform")]
        transform::cells,
    ];
    lists.into_iter().flat_map(|cells| cells()).collect()
}
