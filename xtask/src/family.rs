//! The parts by which kernels, tests and benchmarks can be built on their own.

use clap::ValueEnum;
use std::fmt;

/// Primitives that share a kernel. Each has a folder of PTX, and a feature and a test program of its name.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Family {
    /// With partition, unique and reduce by key
    Select,
    Reduce,
    Histogram,
    Scan,
    /// The radix sort
    Sort,
    /// With merge sort and search
    Merge,
    /// Reductions of rows and segments
    Segmented,
    SegmentedScan,
    /// With the searches in segments
    SegmentedSort,
    /// With nth
    TopK,
    /// Run lengths, the three-way partition and the copy of segments
    Runs,
    /// Maps, differences, gather and scatter
    Transform,
    /// Their operations and evaluation, and the weighted histogram
    Expression,
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no family is hidden").get_name())
    }
}

/// The families that a command is limited to.
#[derive(clap::Args)]
pub struct Filter {
    /// Only these families; all of them if none is named
    pub families: Vec<Family>,
}

impl Filter {
    /// Whether it also takes in what belongs to no one family.
    pub fn is_everything(&self) -> bool {
        self.families.is_empty()
    }

    pub fn families(&self) -> &[Family] {
        if self.is_everything() { Family::value_variants() } else { &self.families }
    }

    /// Cargo's arguments for the features of these families and `others`, and no more.
    pub fn features(&self, others: &str) -> [String; 2] {
        let families: String = self.families().iter().map(|family| format!(",{family}")).collect();
        ["--no-default-features".into(), format!("--features={others}{families}")]
    }
}
