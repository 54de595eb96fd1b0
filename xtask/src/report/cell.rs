//! One line of the benchmark's results.

use serde::Deserialize;

/// What the pages call a family, and the primitives of its cells.
pub const FAMILIES: [(&str, &[&str]); 18] = [
    ("select", &["select"]),
    ("three-way partition", &["three_way"]),
    ("reduce", &["sum", "min", "arg_max"]),
    ("histogram", &["histogram", "weighted_histogram"]),
    ("scan", &["scan"]),
    ("scan by key", &["scan_by_key"]),
    ("radix sort", &["sort"]),
    ("merge sort", &["merge_sort"]),
    ("merge", &["merge"]),
    ("search", &["search", "find_if"]),
    ("top-k", &["top_k", "row_top_k", "segmented_top_k", "nth"]),
    ("run lengths", &["run_length", "non_trivial_runs", "run_length_decode"]),
    ("segmented reduce", &["segmented_sum", "row_sum", "row_arg_max"]),
    ("segmented scan", &["segmented_scan", "row_scan"]),
    ("segmented sort", &["segmented_sort", "row_sort"]),
    ("segmented copy", &["segmented_copy"]),
    ("expressions", &["expression"]),
    ("gather and scatter", &["gather", "scatter", "adjacent_difference"]),
];

#[derive(Deserialize)]
pub struct Cell {
    pub primitive: String,
    #[serde(rename = "type")]
    pub item: String,
    value_type: Option<String>,
    pub data: Option<String>,
    pub items: u64,
    kept: Option<f64>,
    bins: Option<u64>,
    entropy: Option<f64>,
    run_len: Option<u64>,
    segment_len: Option<u64>,
    rows: Option<u64>,
    k: Option<u64>,
    pub extra: Option<String>,
    us: Option<f64>,
    cub_us: Option<f64>,
    pub plain_us: Option<f64>,
    limit_us: Option<f64>,
}

impl Cell {
    pub fn ratio(&self) -> Option<f64> {
        Some(self.cub_us? / self.us?)
    }

    pub fn family(&self) -> Option<&'static str> {
        FAMILIES
            .iter()
            .find(|(_, primitives)| primitives.contains(&&*self.primitive))
            .map(|family| family.0)
    }

    /// All that tells it from any other.
    pub fn name(&self) -> String {
        let extra = self.extra.as_ref().map_or(String::new(), |name| format!("{name}: "));
        format!("{extra}{}, {}, {}", self.case(), self.item, count(self.items))
    }

    /// Whether it is of an expression, or of another primitive in which each item is on its own.
    pub fn is_fused_or_moved(&self) -> bool {
        ["expression", "weighted_histogram", "gather", "scatter", "adjacent_difference"]
            .contains(&&*self.primitive)
    }

    /// Whether it has a place in a table by size. Segments are all of one.
    pub fn is_on_axes(&self) -> bool {
        self.extra.is_none()
            && !self.is_fused_or_moved()
            && !["segmented_", "row_"].iter().any(|start| self.primitive.starts_with(start))
    }

    /// What tells it from the other cells of its type and size.
    pub fn case(&self) -> String {
        let kept = self.kept.map(|kept| format!(", {}% kept", 100.0 * kept));
        let bins = self.bins.map(|bins| format!(", {} bins", count(bins)));
        let skewed = self.entropy.filter(|&entropy| entropy < 1.0).map(|_| ", skewed".to_owned());
        let runs = self.run_len.map(|len| format!(", runs of {len}"));
        let segments = self.segment_len.map(|len| format!(", segments of {}", count(len)));
        let rows = self.rows.map(|rows| format!(", {rows} × {}", self.items / rows));
        let k = self.k.map(|k| format!(", k = {k}"));
        let values = self.value_type.as_ref().map(|value| format!(" with {value}"));
        [
            values,
            self.data.as_ref().map(|data| format!(", {data}")),
            kept,
            bins,
            skewed,
            runs,
            segments,
            rows,
            k,
        ]
        .into_iter()
        .flatten()
        .fold(self.primitive.clone(), |case, part| case + &part)
    }

    /// Sorted keys are too rare an input to count in a mean.
    pub fn is_typical(&self) -> bool {
        self.data.as_deref() != Some("sorted")
    }

    /// Our time and the ratio, in bold if it is a loss.
    pub fn entry(&self) -> String {
        match (self.us, self.ratio()) {
            (None, _) => "**failed**".into(),
            (Some(us), None) => format!("{us:.1} (no CUB)"),
            (Some(us), Some(ratio)) if ratio < 0.995 => format!("**{us:.1} ({ratio:.2})**"),
            (Some(us), Some(ratio)) => format!("{us:.1} ({ratio:.2})"),
        }
    }

    pub fn share_of_limit(&self) -> String {
        self.limit_us
            .zip(self.us)
            .map_or(String::new(), |(limit, us)| format!("{:.0}%", 100.0 * limit / us))
    }
}

pub fn count(n: u64) -> String {
    if n.is_power_of_two() && n >= 1 << 16 { format!("2^{}", n.ilog2()) } else { n.to_string() }
}

pub fn geometric_mean<'a>(cells: impl IntoIterator<Item = &'a &'a Cell>) -> f64 {
    let logs: Vec<f64> = cells.into_iter().filter_map(|cell| cell.ratio()).map(f64::ln).collect();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}
