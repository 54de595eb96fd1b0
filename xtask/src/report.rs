//! Turns the benchmark's JSON lines into the tables and the chart of the performance page.

use crate::shell::root;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

const FAMILIES: [&str; 12] = [
    "select",
    "reduce",
    "histogram",
    "scan",
    "scan_by_key",
    "sort",
    "merge",
    "merge_sort",
    "search",
    "top_k",
    "run_length",
    "three_way",
];
const SIZES: [u32; 5] = [12, 16, 20, 24, 28];
const MARKER: &str = "<!-- `cargo xtask report` writes everything below. -->\n";

#[derive(Deserialize)]
struct Cell {
    primitive: String,
    #[serde(rename = "type")]
    item: String,
    value_type: Option<String>,
    data: Option<String>,
    items: u64,
    kept: Option<f64>,
    bins: Option<u64>,
    entropy: Option<f64>,
    run_len: Option<u64>,
    segment_len: Option<u64>,
    rows: Option<u64>,
    k: Option<u64>,
    extra: Option<String>,
    us: Option<f64>,
    cub_us: Option<f64>,
    plain_us: Option<f64>,
    limit_us: Option<f64>,
}

impl Cell {
    fn ratio(&self) -> Option<f64> {
        Some(self.cub_us? / self.us?)
    }

    fn family(&self) -> &str {
        if FAMILIES.contains(&&*self.primitive) { &self.primitive } else { "reduce" }
    }

    /// Whether it is of an expression, or of another primitive in which each item is on its own.
    fn is_fused_or_moved(&self) -> bool {
        ["expression", "weighted_histogram", "gather", "scatter", "adjacent_difference"]
            .contains(&&*self.primitive)
    }

    /// Whether it has a place in a table by size. Segments are all of one.
    fn is_on_axes(&self) -> bool {
        self.extra.is_none()
            && !self.is_fused_or_moved()
            && !["segmented_", "row_"].iter().any(|start| self.primitive.starts_with(start))
    }

    /// What tells it from the other cells of its type and size.
    fn case(&self) -> String {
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
    fn is_typical(&self) -> bool {
        self.data.as_deref() != Some("sorted")
    }

    /// Our time and the ratio, in bold if it is a loss.
    fn entry(&self) -> String {
        match (self.us, self.ratio()) {
            (None, _) => "**failed**".into(),
            (Some(us), None) => format!("{us:.1} (no CUB)"),
            (Some(us), Some(ratio)) if ratio < 0.995 => format!("**{us:.1} ({ratio:.2})**"),
            (Some(us), Some(ratio)) => format!("{us:.1} ({ratio:.2})"),
        }
    }

    fn share_of_limit(&self) -> String {
        self.limit_us
            .zip(self.us)
            .map_or(String::new(), |(limit, us)| format!("{:.0}%", 100.0 * limit / us))
    }
}

fn count(n: u64) -> String {
    if n.is_power_of_two() && n >= 1 << 16 { format!("2^{}", n.ilog2()) } else { n.to_string() }
}

fn geometric_mean<'a>(cells: impl IntoIterator<Item = &'a &'a Cell>) -> f64 {
    let logs: Vec<f64> = cells.into_iter().filter_map(|cell| cell.ratio()).map(f64::ln).collect();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

pub fn run(results: &Path) -> Result<()> {
    let lines = fs::read_to_string(results)
        .with_context(|| format!("cannot read {}", results.display()))?;
    let cells: Vec<Cell> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let (axes, others): (Vec<_>, Vec<_>) = cells.iter().partition(|cell| cell.is_on_axes());
    let mut families = Vec::from(FAMILIES.map(|name| {
        (name, axes.iter().copied().filter(|cell| cell.family() == name).collect::<Vec<_>>())
    }));
    families.retain(|(_, cells)| !cells.is_empty());

    let docs = root().join("docs");
    let page = fs::read_to_string(docs.join("performance.md"))?;
    let (prose, _) = page.split_once(MARKER).context("the performance page has lost its marker")?;
    fs::write(
        docs.join("performance.md"),
        format!("{prose}{MARKER}{}", tables(&families, &others)?),
    )?;
    fs::write(docs.join("performance.svg"), chart(&families)?)?;
    Ok(fs::write(docs.join("performance.jsonl"), lines)?)
}

/// The sizes that any of `cells` has, with the cells of each.
fn by_size<'a>(cells: &[&'a Cell]) -> Vec<(u32, Vec<&'a Cell>)> {
    let of_size = |size: u32| {
        (size, Vec::from_iter(cells.iter().copied().filter(|cell| cell.items == 1_u64 << size)))
    };
    SIZES.into_iter().map(of_size).filter(|(_, cells)| !cells.is_empty()).collect()
}

/// The head of a table with a column for each size.
fn head(before: &[&str], sizes: impl IntoIterator<Item = u32>, after: &[&str]) -> String {
    let figures = Vec::from_iter(
        sizes
            .into_iter()
            .map(|size| format!("2^{size}"))
            .chain(after.iter().map(ToString::to_string)),
    );
    format!(
        "| {} | {} |\n|{}{}",
        before.join(" | "),
        figures.join(" | "),
        "---|".repeat(before.len()),
        "--:|".repeat(figures.len())
    )
}

/// A row of the table of means.
fn means(name: &str, sizes: &[u32], cells: &[&Cell], counts: impl Fn(&Cell) -> bool) -> String {
    let mean = |size: Option<u32>| {
        let cells = cells
            .iter()
            .filter(|cell| counts(cell) && size.is_none_or(|size| cell.items == 1_u64 << size));
        Some(geometric_mean(cells))
            .filter(|mean| !mean.is_nan())
            .map_or(String::new(), |mean| format!("{mean:.2}"))
    };
    let worst = cells.iter().filter_map(|cell| cell.ratio()).fold(f64::INFINITY, f64::min);
    let by_size = Vec::from_iter(sizes.iter().copied().map(Some).map(mean));
    format!("| {name} | {} | {} | {worst:.2} |", by_size.join(" | "), mean(None))
}

fn tables(families: &[(&str, Vec<&Cell>)], others: &[&Cell]) -> Result<String> {
    let all = Vec::from_iter(families.iter().flat_map(|(_, cells)| cells).copied());
    let sizes = Vec::from_iter(by_size(&all).into_iter().map(|(size, _)| size));
    let mut text =
        format!("\n## Geometric means\n\n{}\n", head(&[""], sizes.clone(), &["all", "worst cell"]));
    for (name, cells) in families {
        writeln!(text, "{}", means(name, &sizes, cells, Cell::is_typical))?;
        let kinds = BTreeSet::from_iter(cells.iter().filter_map(|cell| cell.data.as_ref()));
        for data in kinds.into_iter().filter(|_| *name == "sort") {
            let cells = Vec::from_iter(
                cells.iter().copied().filter(|cell| cell.data.as_ref() == Some(data)),
            );
            writeln!(text, "{}", means(&format!("{name}, {data}"), &sizes, &cells, |_| true))?;
        }
    }
    for (name, cells) in families {
        let (sizes, mut columns): (Vec<_>, Vec<_>) = by_size(cells).into_iter().unzip();
        writeln!(
            text,
            "\n## Every {name} cell\n\n{}",
            head(&["case", "type"], sizes, &["of limit"])
        )?;
        let mut rows = columns.swap_remove(0);
        rows.sort_by_key(|row| cells.iter().position(|cell| cell.case() == row.case()));
        for (case, item) in rows.iter().map(|cell| (cell.case(), &cell.item)) {
            let row: Vec<_> =
                cells.iter().filter(|cell| cell.item == *item && cell.case() == case).collect();
            let entries: Vec<_> = row.iter().map(|cell| cell.entry()).collect();
            let limit = row.last().map(|cell| cell.share_of_limit()).unwrap_or_default();
            writeln!(text, "| {case} | {item} | {} | {limit} |", entries.join(" | "))?;
        }
    }
    let (fused, others): (Vec<&Cell>, Vec<_>) =
        others.iter().partition(|cell| cell.is_fused_or_moved());
    let (segments, extras) = others.iter().partition(|cell| cell.extra.is_none());
    for (title, cells) in [
        ("Segments and rows", segments),
        ("Expressions, gather, scatter and weights", fused),
        ("Beyond CUB's axes", extras),
    ] {
        writeln!(
            text,
            "\n## {title}\n\n| case | type | items | time | of limit |\n|---|---|--:|--:|--:|"
        )?;
        for cell in cells {
            let name = cell.extra.as_ref().map_or(String::new(), |name| format!("{name}: "));
            let plain =
                cell.plain_us.map_or(String::new(), |us| format!("; an array takes {us:.1}"));
            let (case, item, items) = (cell.case(), &cell.item, count(cell.items));
            writeln!(
                text,
                "| {name}{case} | {item} | {items} | {}{plain} | {} |",
                cell.entry(),
                cell.share_of_limit()
            )?;
        }
    }
    Ok(text)
}

/// A dot for every cell, on a logarithmic axis of CUB's time over ours.
fn chart(families: &[(&str, Vec<&Cell>)]) -> Result<String> {
    let x = |ratio: f64| 190.0 + 62.0 * ratio.clamp(0.5, 600.0).log2();
    let (mut rows, mut y) = (Vec::new(), 50);
    for (name, cells) in families {
        for (size, cells) in by_size(cells) {
            rows.push((format!("{name}, 2^{size}"), y, cells));
            y += 23;
        }
        y += 12;
    }
    let (axis, height) = (y - 20, y + 8);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 790 {height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='790' height='{height}' fill='white'/>\n\
         <text x='395' y='22' text-anchor='middle'>CUB's time over warpfold's: a dot for each cell, a bar for the geometric mean</text>\n",
    );
    for tick in [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0] {
        let (at, colour) = (x(tick), if tick == 1.0 { "#333" } else { "#ddd" });
        writeln!(
            svg,
            "<path d='M{at} 36V{axis}' stroke='{colour}'/><text x='{at}' y='{}' text-anchor='middle'>{tick}×</text>",
            axis + 18
        )?;
    }
    for (label, y, cells) in rows {
        writeln!(svg, "<text x='120' y='{}' text-anchor='end'>{label}</text>", y + 4)?;
        for ratio in cells.iter().filter_map(|cell| cell.ratio()) {
            let colour = if ratio < 0.995 { "#c0392b" } else { "#1f77b4" };
            write!(
                svg,
                "<circle cx='{:.1}' cy='{y}' r='4' fill='{colour}' opacity='0.5'/>",
                x(ratio)
            )?;
        }
        let mean = geometric_mean(cells.iter().filter(|cell| cell.is_typical()));
        writeln!(svg, "<path d='M{:.1} {}v18' stroke='black' stroke-width='2'/>", x(mean), y - 9)?;
    }
    Ok(svg + "</svg>\n")
}
