//! What the cells of sorts and merges share. Values are the indices of their keys, so a check also shows stability.

use super::{LARGE, Line, check};
use crate::cub::Args;
use crate::data::{Item, generate};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::Result;
use rayon::prelude::*;
use warpfold::Buffer;
use warpfold::backend::Cust;

pub const SIZES: [usize; 5] = [1 << 12, 1 << 16, 1 << 20, 1 << 24, LARGE];

/// Keys, and their values if the cell has any.
pub struct Columns<K> {
    pub keys: Buffer<Cust, K>,
    pub values: Buffer<Cust, u32>,
}

impl Line {
    pub(super) fn of<K: Item>(primitive: &'static str, items: usize, data: &'static str) -> Self {
        Self { data: Some(data), ..Self::new::<K>(primitive, items) }
    }

    pub(super) fn with_values(self) -> Self {
        Self { value_type: Some("u32"), ..self }
    }

    fn values(&self) -> usize {
        self.value_type.map_or(0, |_| self.items)
    }
}

impl<K: Item> Columns<K> {
    pub fn input(rig: &Rig, line: Line, keys: &[K]) -> Result<Self> {
        let values = rig.queue.upload(&generate(line.values(), |index| index as u32))?;
        Ok(Self { keys: rig.queue.upload(keys)?, values })
    }

    pub fn output(rig: &Rig, line: Line) -> Result<Self> {
        Ok(Self { keys: rig.queue.alloc(line.items)?, values: rig.queue.alloc(line.values())? })
    }

    /// CUB's arguments, from these columns into `output`.
    pub fn args(&self, line: Line, output: &Self) -> Args {
        Args {
            second_input: self.values.view().address(),
            second_output: output.values.view().address(),
            ..line.args(&self.keys, &output.keys)
        }
    }

    pub fn traffic(&self) -> Traffic {
        let bytes = self.keys.len() * size_of::<K>() + self.values.len() * size_of::<u32>();
        Traffic { read: bytes, written: bytes }
    }

    /// Checks that they are the sorted `input`, against CUB's whole output and the reference. At the largest size, where the
    /// reference takes several seconds, CUB's is enough.
    pub fn check(&self, rig: &Rig, input: &[K], (cub, timing): (&Self, &Timing)) -> Result<()> {
        if timing.cub_us.is_some() {
            rig.check_against_cub(&self.keys, &cub.keys)?;
            rig.check_against_cub(&self.values, &cub.values)?;
            if input.len() >= LARGE {
                return Ok(());
            }
        }
        let order = warpfold_reference::argsort(input, |left, right| left < right);
        let values = order[..self.values.len()].par_iter().map(|&index| index as u32);
        check(rig, &self.values, &values.collect::<Vec<_>>())?;
        check(rig, &self.keys, &warpfold_reference::gather(input, &order))
    }
}
