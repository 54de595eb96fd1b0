//! The tables with every cell.

use super::by_family;
use super::cell::{Cell, count, geometric_mean};
use anyhow::Result;
use std::collections::BTreeSet;
use std::fmt::Write;

const SIZES: [u32; 5] = [12, 16, 20, 24, 28];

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

pub fn tables(cells: &[Cell]) -> Result<String> {
    let (axes, others): (Vec<_>, Vec<_>) = cells.iter().partition(|cell| cell.is_on_axes());
    let families = &by_family(&axes);
    let all = Vec::from_iter(families.iter().flat_map(|(_, cells)| cells).copied());
    let sizes = Vec::from_iter(by_size(&all).into_iter().map(|(size, _)| size));
    let mut text = format!(
        "## Geometric means by size\n\n{}\n",
        head(&[""], sizes.clone(), &["all", "worst cell"])
    );
    for (name, cells) in families {
        writeln!(text, "{}", means(name, &sizes, cells, Cell::is_typical))?;
        let kinds = BTreeSet::from_iter(cells.iter().filter_map(|cell| cell.data.as_ref()));
        for data in kinds.into_iter().filter(|_| *name == "radix sort") {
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
