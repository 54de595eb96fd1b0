//! NumPy files.

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, NpyFile, Order, TypeChar, WriterBuilder};
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read};
use std::path::Path;

/// The items of an array, in the order of NumPy's `ravel`.
pub enum Array {
    U8(Vec<u8>),
    U16(Vec<u16>),
    U32(Vec<u32>),
    U64(Vec<u64>),
    I8(Vec<i8>),
    I16(Vec<i16>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

pub fn read(path: &Path) -> Result<Array> {
    ensure!(!path.is_dir(), "it is a folder");
    let file =
        NpyFile::new(BufReader::new(File::open(path)?)).context("it is not a valid .npy file")?;
    let kind = match file.dtype() {
        DType::Plain(kind) => Some((kind.type_char(), kind.size_field())),
        _ => None,
    };
    Ok(match kind {
        Some((TypeChar::Uint, 1)) => Array::U8(items(file)?),
        Some((TypeChar::Uint, 2)) => Array::U16(items(file)?),
        Some((TypeChar::Uint, 4)) => Array::U32(items(file)?),
        Some((TypeChar::Uint, 8)) => Array::U64(items(file)?),
        Some((TypeChar::Int, 1)) => Array::I8(items(file)?),
        Some((TypeChar::Int, 2)) => Array::I16(items(file)?),
        Some((TypeChar::Int, 4)) => Array::I32(items(file)?),
        Some((TypeChar::Int, 8)) => Array::I64(items(file)?),
        Some((TypeChar::Float, 4)) => Array::F32(items(file)?),
        Some((TypeChar::Float, 8)) => Array::F64(items(file)?),
        _ => bail!(
            "its dtype {} is unsupported; it must be an 8- to 64-bit integer, float32 or float64",
            file.dtype().descr()
        ),
    })
}

fn items<T: npyz::Deserialize + Copy>(file: NpyFile<impl Read>) -> Result<Vec<T>> {
    let (shape, strides, order) = (file.shape().to_vec(), file.strides().to_vec(), file.order());
    let len = shape.iter().try_fold(1_u64, |len, &side| len.checked_mul(side));
    let len = len.with_context(|| format!("its shape {shape:?} is too large"))?;
    let stored: Vec<T> = file
        .data()?
        .collect::<Result<_, _>>()
        .with_context(|| format!("it is truncated: its header promises {len} items"))?;
    if order == Order::C {
        return Ok(stored);
    }
    let place = |index: u64| {
        let axes = shape.iter().zip(&strides).rev();
        axes.fold((index, 0), |(rest, place), (side, stride)| {
            (rest / side, place + rest % side * stride)
        })
        .1
    };
    Ok((0..len).map(|index| stored[place(index) as usize]).collect())
}

/// Refuses a place to save to where something would be lost.
pub fn check_target(path: &Path, input: Option<&Path>) -> Result<()> {
    let Ok(existing) = fs::canonicalize(path) else { return Ok(()) };
    ensure!(
        input.and_then(|input| fs::canonicalize(input).ok()) != Some(existing),
        "--save {} would overwrite the input",
        path.display()
    );
    let is_replaceable =
        path.is_file() && (path.metadata()?.len() == 0 || NpyFile::new(File::open(path)?).is_ok());
    ensure!(is_replaceable, "--save {} exists and is not a .npy file", path.display());
    Ok(())
}

/// Writes a flat array, whole or not at all.
pub fn write<T: npyz::AutoSerialize>(path: &Path, items: &[T]) -> Result<()> {
    let mut file = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
    let options = npyz::WriteOptions::<T>::new().default_dtype().shape(&[items.len() as u64]);
    let mut writer = options.writer(BufWriter::new(&mut file)).begin_nd()?;
    items.iter().try_for_each(|item| writer.push(item))?;
    writer.finish()?;
    file.persist(path)?;
    Ok(())
}
