//! The same floats, cut into segments in many ways.

use super::Line;
use crate::cub::Args;
use crate::data::{random, uniform};
use crate::rig::Rig;
use anyhow::Result;
use bytemuck::Pod;
use std::iter::successors;
use std::ops::Range;
use warpfold::backend::Cust;
use warpfold::{Buffer, Segments, View};

const ITEMS: usize = 1 << 26;

/// The lengths of the axes.
pub const LENGTHS: [usize; 5] = [8, 100, 4096, 1 << 17, 1 << 24];

pub fn even(primitive: &'static str, segment_len: usize) -> Line {
    Line {
        segment_len: Some(segment_len),
        ..Line::new::<f32>(primitive, ITEMS / segment_len * segment_len)
    }
}

/// One segment in n has at least n - 1 items, so half are empty.
pub fn power_law(primitive: &'static str) -> Line {
    Line { data: Some("power_law"), ..Line::new::<f32>(primitive, ITEMS) }
}

/// The axes by offsets.
pub fn by_offsets(primitive: &'static str) -> impl Iterator<Item = Line> {
    LENGTHS.map(|len| even(primitive, len)).into_iter().chain([power_law(primitive)])
}

/// A cell's items and segments.
pub struct Cut {
    line: Line,
    pub host: Vec<f32>,
    pub input: Buffer<Cust, f32>,
    pub ranges: Vec<Range<usize>>,
    offsets: Buffer<Cust, u32>,
}

impl Cut {
    pub fn new(rig: &Rig, line: Line) -> Result<Self> {
        let len = |segment: usize| {
            line.segment_len
                .unwrap_or_else(|| (u64::MAX / random(segment as u64).max(1) - 1) as usize)
        };
        let next = |&(segment, begin): &(usize, usize)| {
            (begin < line.items)
                .then(|| (segment + 1, begin + len(segment).min(line.items - begin)))
        };
        let offsets = Vec::from_iter(successors(Some((0, 0)), next).map(|(_, begin)| begin));
        let (host, input, _) = line.input(rig, |i| uniform::<f32>(i, 1e9))?;
        let on_device =
            rig.queue.upload(&Vec::from_iter(offsets.iter().map(|&offset| offset as u32)))?;
        Ok(Self {
            line,
            host,
            input,
            ranges: warpfold_reference::between(&offsets),
            offsets: on_device,
        })
    }

    fn is_rows(&self) -> bool {
        self.line.primitive.starts_with("row_")
    }

    /// Calls `f` with the segments, in the form that the cell names.
    pub fn with_segments<R>(&self, f: impl FnOnce(Segments<'_, Cust>) -> Result<R>) -> Result<R> {
        let all = self.offsets.view();
        let (begins, ends): (View<'_, _, _>, _) =
            (all.slice(..self.ranges.len())?, all.slice(1..)?);
        f(match self.line.extra {
            _ if self.is_rows() => Segments::rows(self.ranges[0].len()),
            Some("as_ranges") => Segments::ranges(&begins, &ends),
            _ => Segments::offsets(&all),
        })
    }

    /// The bytes of the items and their bounds.
    pub fn bytes(&self) -> usize {
        4 * (self.line.items + if self.is_rows() { 0 } else { self.offsets.len() })
    }

    /// CUB's: the offsets are the second input.
    pub fn args<T: Pod>(&self, output: &Buffer<Cust, T>) -> Args {
        let (width, height) = (self.ranges[0].len() as i32, self.ranges.len() as i32);
        Args {
            second_input: self.offsets.view().address(),
            width,
            height,
            ..self.line.args(&self.input, output)
        }
    }
}
