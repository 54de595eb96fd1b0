//! Turns the benchmark's JSON lines into the tables and the chart of the performance page and the README.

mod cell;
mod summary;
mod tables;

use crate::shell::root;
use anyhow::{Context, Result};
use cell::{Cell, FAMILIES};
use std::fs;
use std::path::Path;

const END: &str = "<!-- end -->";

pub fn run(results: &Path) -> Result<()> {
    let lines = fs::read_to_string(results)
        .with_context(|| format!("cannot read {}", results.display()))?;
    let cells: Vec<Cell> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    for cell in &cells {
        cell.family().with_context(|| format!("no family has the primitive {}", cell.primitive))?;
    }
    let families = summary::families(&cells);
    replace("README.md", "summary", &summary::brief(&families)?)?;
    replace("docs/performance.md", "summary", &summary::full(&families)?)?;
    replace("docs/performance.md", "tables", &tables::tables(&cells)?)?;
    fs::write(root().join("docs/performance.svg"), summary::chart(&families)?)?;
    Ok(fs::write(root().join("docs/performance.jsonl"), lines)?)
}

/// Replaces one marked `part` of a `page`.
fn replace(page: &str, part: &str, text: &str) -> Result<()> {
    let (path, start) =
        (root().join(page), format!("<!-- `cargo xtask report` writes the {part}. -->\n"));
    let old = fs::read_to_string(&path)?;
    let ends =
        old.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
    let (before, after) =
        ends.with_context(|| format!("{page} has lost the marks of its {part}"))?;
    Ok(fs::write(path, format!("{before}{start}\n{text}\n{END}{after}"))?)
}

/// The families that any of `cells` is in, with the cells of each.
fn by_family<'a>(cells: &[&'a Cell]) -> Vec<(&'static str, Vec<&'a Cell>)> {
    let of = |name| {
        (name, Vec::from_iter(cells.iter().copied().filter(|cell| cell.family() == Some(name))))
    };
    FAMILIES.iter().map(|family| of(family.0)).filter(|(_, cells)| !cells.is_empty()).collect()
}
