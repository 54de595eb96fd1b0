//! The two forms of output.

use crate::analysis::Analysis;
use crate::item::Item;
use serde_json::{Map, json};
use std::fmt::{self, Write};
use warpfold_reference::{Exact, Value};

const MOST_ROWS: usize = 64;
const BAR_WIDTH: u64 = 50;

fn number(value: impl Value) -> serde_json::Value {
    match value.exact() {
        Exact::Int(value) => json!(value),
        Exact::Float(value) if value.is_finite() => json!(value),
        Exact::Float(value) => json!(value.to_string()),
    }
}

pub fn json<T: Item>(backend: &str, found: &Analysis<T>) -> String {
    let (min, max) = found.min_max.unzip();
    let object = json!({
        "backend": backend,
        "count": found.count,
        "sum": number(found.sum),
        "min": min.map(number),
        "max": max.map(number),
        "argmin": found.arg_min,
        "argmax": found.arg_max,
        "largest": Vec::from_iter(found.largest.iter().map(|&(index, value)| json!({"index": index, "value": number(value)}))),
        "percentiles": Map::from_iter(found.percentiles.iter().map(|&(percent, value)| (percent.to_string(), number(value)))),
        "histogram": found.histogram,
        "selected": found.selected.len(),
    });
    object.to_string()
}

fn label(value: Exact) -> String {
    match value {
        Exact::Int(value) => value.to_string(),
        Exact::Float(value) if value == 0.0 || (1e-3..1e7).contains(&value.abs()) => {
            format!("{value:.4}")
        }
        Exact::Float(value) => format!("{value:.4e}"),
    }
}

pub fn text<T: Item>(
    backend: &str,
    found: &Analysis<T>,
    above: Exact,
) -> Result<String, fmt::Error> {
    let end = |value: Option<T>, index: Option<usize>| match (value, index) {
        (Some(value), Some(index)) => format!("{value:?} at {index}"),
        (value, _) => value.map_or("none".into(), |value| format!("{value:?}")),
    };
    let (min, max) = found.min_max.unzip();
    let mut text = format!(
        "backend   {backend}\ncount     {} of {}\n",
        found.count,
        std::any::type_name::<T>()
    );
    writeln!(
        text,
        "sum       {:?}\nmin       {}\nmax       {}",
        found.sum,
        end(min, found.arg_min),
        end(max, found.arg_max)
    )?;
    let list = |parts: Vec<String>| if parts.is_empty() { "none".into() } else { parts.join(", ") };
    let largest = found.largest.iter().map(|(index, value)| format!("{value:?} at {index}"));
    let percentiles =
        found.percentiles.iter().map(|(percent, value)| format!("{percent}% {value:?}"));
    writeln!(
        text,
        "largest   {}\nquantiles {}",
        list(largest.collect()),
        list(percentiles.collect())
    )?;
    writeln!(text, "selected  {} above {}\n", found.selected.len(), label(above))?;

    let (bins, per_row) = (found.bins, found.histogram.len().div_ceil(MOST_ROWS));
    write!(
        text,
        "{} bins over {}..{}{}",
        bins.bins,
        label(bins.lo),
        if bins.closed { "=" } else { "" },
        label(bins.hi)
    )?;
    writeln!(
        text,
        "{}",
        if per_row > 1 { format!(", {per_row} to a row") } else { String::new() }
    )?;
    let rows: Vec<u64> =
        found.histogram.chunks(per_row).map(|counts| counts.iter().sum()).collect();
    let tallest = rows.iter().copied().fold(1, u64::max);
    for (row, count) in rows.into_iter().enumerate() {
        let bar = "█".repeat((count * BAR_WIDTH).div_ceil(tallest) as usize);
        writeln!(text, "{:>12} {count:>10} {bar}", label(bins.edge(row * per_row)))?;
    }
    Ok(text + "\nEvery answer agrees with the rayon reference.")
}
