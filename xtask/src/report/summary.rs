//! One line for each family: as tables, and as a chart.

use super::by_family;
use super::cell::{Cell, geometric_mean};
use anyhow::Result;
use std::fmt::Write;

/// The cells of one family that CUB can run too.
pub struct Family<'a> {
    name: &'static str,
    /// Those on the usual axes, or all if it has no such.
    standard: Vec<&'a Cell>,
    awkward: Vec<&'a Cell>,
}

impl Family<'_> {
    fn mean(&self) -> f64 {
        geometric_mean(self.standard.iter().filter(|cell| cell.is_typical()))
    }
}

pub fn families(cells: &[Cell]) -> Vec<Family<'_>> {
    let raced = Vec::from_iter(cells.iter().filter(|cell| cell.ratio().is_some()));
    let split = |(name, cells): (_, Vec<_>)| {
        let has_axes = cells.iter().any(|cell: &&Cell| cell.extra.is_none());
        let (standard, awkward) =
            cells.into_iter().partition(|cell| cell.extra.is_none() || !has_axes);
        Family { name, standard, awkward }
    };
    by_family(&raced).into_iter().map(split).collect()
}

fn weakest(cells: &[&Cell]) -> Option<(f64, String)> {
    cells
        .iter()
        .filter_map(|cell| Some((cell.ratio()?, cell.name())))
        .min_by(|a, b| a.0.total_cmp(&b.0))
}

/// For the README.
pub fn brief(families: &[Family<'_>]) -> Result<String> {
    let mut text = String::from(
        "| family | mean | weakest cell | weakest awkward cell |\n|---|--:|--:|--:|\n",
    );
    let ratio = |cells| weakest(cells).map_or(String::new(), |(ratio, _)| format!("{ratio:.2}"));
    for family in families {
        writeln!(
            text,
            "| {} | {:.2} | {} | {} |",
            family.name,
            family.mean(),
            ratio(&family.standard),
            ratio(&family.awkward)
        )?;
    }
    Ok(text)
}

pub fn full(families: &[Family<'_>]) -> Result<String> {
    let mut text = String::from(
        "| family | cells | mean | weakest cell | awkward cells | weakest of those |\n|---|--:|--:|---|--:|---|\n",
    );
    let named =
        |cells| weakest(cells).map_or(String::new(), |(ratio, name)| format!("{ratio:.2}: {name}"));
    for family @ Family { name, standard, awkward } in families {
        let (mean, cells, more) = (family.mean(), standard.len(), awkward.len());
        writeln!(
            text,
            "| {name} | {cells} | {mean:.2} | {} | {more} | {} |",
            named(standard),
            named(awkward)
        )?;
    }
    Ok(text)
}

/// A dot for every cell, on a logarithmic axis of CUB's time over ours.
pub fn chart(families: &[Family<'_>]) -> Result<String> {
    let (x, y) =
        (|ratio: f64| 330.0 + 48.0 * ratio.clamp(0.125, 600.0).log2(), |row: usize| 52 + 24 * row);
    let (axis, height) = (y(families.len()) - 8, y(families.len()) + 20);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 800 {height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='800' height='{height}' fill='white'/>\n\
         <text x='400' y='22' text-anchor='middle'>CUB's time over warpfold's: a dot for each cell, a ring for an awkward one, a bar for the mean</text>\n",
    );
    for tick in (-3..=9).map(|power| 2_f64.powi(power)) {
        let (at, colour) = (x(tick), if tick == 1.0 { "#333" } else { "#ddd" });
        writeln!(
            svg,
            "<path d='M{at} 36V{axis}' stroke='{colour}'/><text x='{at}' y='{}' text-anchor='middle'>{tick}×</text>",
            axis + 18
        )?;
    }
    for (row, family) in families.iter().enumerate() {
        writeln!(svg, "<text x='150' y='{}' text-anchor='end'>{}</text>", y(row) + 4, family.name)?;
        for (cells, paint) in [(&family.standard, "fill"), (&family.awkward, "fill='none' stroke")]
        {
            for ratio in cells.iter().filter_map(|cell| cell.ratio()) {
                let colour = if ratio < 0.995 { "#c0392b" } else { "#1f77b4" };
                write!(
                    svg,
                    "<circle cx='{:.1}' cy='{}' r='4' {paint}='{colour}' opacity='0.5'/>",
                    x(ratio),
                    y(row)
                )?;
            }
        }
        writeln!(
            svg,
            "<path d='M{:.1} {}v18' stroke='black' stroke-width='2'/>",
            x(family.mean()),
            y(row) - 9
        )?;
    }
    Ok(svg + "</svg>\n")
}
