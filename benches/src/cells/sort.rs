//! Radix sorts, ascending and into an output.

use super::ordering::{Columns, SIZES};
use super::{Cell, LARGE, Line};
use crate::data::{Item, generate};
use crate::keys::{self, FLOATS, Keys};
use crate::rig::{Rig, Timing};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use warpfold::DeviceRadixSort;
use warpfold::Direction::Ascending;

fn cell<K: Item>(line: Line, (_, key): Keys<K>) -> Cell {
    line.cell(move |rig, line| {
        sort(rig, line, &generate(line.items, |i| key(i, line.items as u64)))
    })
}

pub fn axes() -> Vec<Cell> {
    fn of<K: Item>(kinds: &[Keys<K>], form: fn(Line) -> Line) -> Vec<Cell> {
        let sizes = |&keys: &Keys<K>| {
            SIZES.map(|items| cell(form(Line::of::<K>("sort", items, keys.0)), keys))
        };
        kinds.iter().flat_map(sizes).collect()
    }
    let lists = [
        of::<u8>(&keys::integers()[..2], |line| line),
        of::<u16>(&keys::integers()[..2], |line| line),
        of::<u32>(&keys::integers(), |line| line),
        of::<u64>(&keys::integers(), |line| line),
        of(&FLOATS, |line| line),
        of::<u32>(&keys::integers(), Line::with_values),
        of::<u64>(&keys::integers(), Line::with_values),
    ];
    lists.into_iter().flatten().collect()
}

pub fn extras() -> Vec<Cell> {
    fn of<K: Item>(keys: Keys<K>, items: usize) -> [Cell; 2] {
        let line = Line::new::<K>("sort", items).extra(keys.0);
        [cell(line, keys), cell(line.with_values(), keys)]
    }
    let mut cells = Vec::new();
    for items in [1 << 20, 1 << 24, LARGE] {
        cells.extend(of::<u32>(keys::ids_with_gaps(), items));
        cells.extend(
            keys::WIDE.into_iter().chain([keys::ids_with_gaps()]).flat_map(|keys| of(keys, items)),
        );
    }
    cells.extend(keys::awkward::<u32>().into_iter().flat_map(|keys| of(keys, 1 << 24)));
    cells.extend(keys::awkward::<u64>().into_iter().flat_map(|keys| of(keys, 1 << 24)));
    for items in [1000, 10_000, 1_000_003] {
        cells.extend(of::<u32>(("odd_length", keys::integers()[0].1), items));
    }
    cells
}

/// The cells that sort the floats of a NumPy file, under its name.
pub fn from_file(path: &Path) -> Result<[Cell; 2]> {
    let read = || npyz::NpyFile::new(&*std::fs::read(path)?)?.into_vec::<f32>();
    let keys =
        &*read().with_context(|| format!("{} is no .npy file of f32", path.display()))?.leak();
    ensure!(
        !keys.iter().any(|key| key.is_nan()),
        "{} has a NaN, which CUB orders differently",
        path.display()
    );
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned().leak();
    let line = Line::new::<f32>("sort", keys.len()).extra(name);
    Ok([line, line.with_values()].map(|line| line.cell(move |rig, line| sort(rig, line, keys))))
}

/// CUB's time is that of its faster form.
fn sort<K: Item>(rig: &Rig, line: Line, keys: &[K]) -> Result<Timing> {
    let (queue, input) = (&rig.queue, Columns::input(rig, line, keys)?);
    let (mut output, cub) = (Columns::output(rig, line)?, Columns::output(rig, line)?);
    let (alone, paired) = (
        DeviceRadixSort::sort_keys(queue, line.items)?,
        DeviceRadixSort::sort_pairs(queue, input.values.len())?,
    );
    let mut temp =
        queue.temp_storage(alone.temp_storage_bytes().max(paired.temp_storage_bytes()))?;
    let mut ours = || match line.value_type {
        None => alone.run(&mut temp, &input.keys, &mut output.keys, Ascending),
        _ => paired.run(
            &mut temp,
            &input.keys,
            &input.values,
            &mut output.keys,
            &mut output.values,
            Ascending,
        ),
    };

    let spent = Columns::output(rig, line)?;
    let restore = || {
        let copy = input.args(line, &spent);
        rig.copy(copy.output, copy.input, size_of_val(keys))?;
        rig.copy(copy.second_output, copy.second_input, input.values.len() * size_of::<u32>())
    };
    let method = format!("overwriting_{}", line.method());
    let overwriting =
        rig.race_prepared(&restore, &method, spent.args(line, &cub), input.traffic(), &mut ours)?;
    let timing = rig.race(&line.method(), input.args(line, &cub), input.traffic(), ours)?;
    output.check(rig, keys, (&cub, &timing))?;
    Ok(Timing {
        cub_us: timing.cub_us.into_iter().chain(overwriting.cub_us).reduce(f64::min),
        ..timing
    })
}
