//! Which digits to sort by.

use super::tuning::Tiling;
use crate::memory::Stage;
use bytemuck::{Pod, Zeroable};

/// With more passes before it, a wrong estimate would cost too much.
const MOST_GROUPING_PASSES: u32 = 4;

/// Finishing the groups costs less than this many passes.
pub(super) const FEWEST_SAVED_PASSES: u32 = 2;

/// What is known of one digit.
#[derive(Clone, Copy)]
pub(super) struct Statistics {
    /// How many keys have its most frequent value.
    pub(super) most: u64,
    /// How many keys an average one shares this digit and all higher ones with, by a sample; or 0.
    pub(super) mean_group: f32,
}

/// Which equal keys differ in their bits. Without values, the order of no others shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ties {
    None,
    Zeros,
    Nans,
    Several,
}

/// Sets of digits have a bit for each.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Plan {
    pub(super) len: u64,
    /// Of each pass.
    pub(super) tiles: u32,
    /// The places of each warp in a tile.
    pub(super) share: u32,
    /// The digits of the first launch of passes.
    pub(super) digits: u32,
    /// Those that vary. If they are more, the groups are left to be sorted.
    pub(super) varying: u32,
    /// Whether the first pass goes to the output, so that the last does too.
    is_swapped: u32,
    /// The [`Ties`].
    ties: u32,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Plan {}
// SAFETY: integers with no padding.
unsafe impl Pod for Plan {}

impl Plan {
    /// The plan for `len` keys with so many `digits`, where a group may have `most_in_group`.
    pub(super) fn new(
        (len, digits): (u64, u32),
        Tiling { tiles, share }: Tiling,
        statistics: impl Fn(u32) -> Statistics,
        most_in_group: u32,
        (is_in_place, ties): (bool, Ties),
    ) -> Self {
        let varying = (0..digits)
            .fold(0_u32, |set, digit| set | u32::from(statistics(digit).most < len) << digit);
        let (mut rest, mut largest) = (varying, len as f32);
        let digits = loop {
            let (taken, Some(digit)) = ((varying ^ rest).count_ones() + 1, rest.checked_ilog2())
            else {
                break varying;
            };
            rest ^= 1 << digit;
            if rest.count_ones() < FEWEST_SAVED_PASSES || taken > MOST_GROUPING_PASSES {
                break varying;
            }
            // This is the largest group if digits are independent, and the sample shows most cases where they are not.
            let Statistics { most, mean_group } = statistics(digit);
            largest *= most as f32 / len as f32;
            let with_chance = if taken == 1 { largest } else { 1.07 * largest + 64.0 };
            if with_chance.max(0.75 * mean_group) < most_in_group as f32 {
                break varying ^ rest;
            }
        };
        let is_swapped = !is_in_place && digits.count_ones() % 2 == 1;
        Self {
            len,
            tiles,
            share,
            digits,
            varying,
            is_swapped: is_swapped.into(),
            ties: ties as u32,
        }
    }

    pub(super) fn leaves_groups(&self) -> bool {
        self.digits != self.varying
    }

    pub(super) fn has_ties(&self, ties: Ties) -> bool {
        self.ties == ties as u32
    }

    /// Where the items are after so many passes.
    pub(super) fn stage(&self, passes: u32) -> Stage {
        Stage::after(passes, self.is_swapped != 0)
    }
}
