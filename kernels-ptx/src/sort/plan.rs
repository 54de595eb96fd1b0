//! Which digits to sort by, and which step is next.

use crate::arch::math;
use crate::memory::Stage;
use bytemuck::{Pod, Zeroable};

/// With more passes before it, a wrong estimate would cost too much.
const MOST_GROUPING_PASSES: u32 = 4;

/// Finishing the groups costs less than this many passes, at best.
pub(super) const FEWEST_SAVED_PASSES: u32 = 2;

/// The keys in a sample, and the pairs that they make.
pub(super) const SAMPLE: u32 = 4 << 10;
const PAIRS: f32 = (SAMPLE * SAMPLE / 2) as f32;

/// What is known of one digit.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Statistics {
    /// How many keys have its most frequent value.
    pub(super) most: u64,
    /// The chance that two keys agree in it.
    pub(super) agreement: f32,
    /// How many pairs in a sample agree in it and in all higher ones.
    pub(super) agreeing: u32,
}

// SAFETY: numbers with no padding.
unsafe impl Zeroable for Statistics {}
// SAFETY: numbers with no padding.
unsafe impl Pod for Statistics {}

/// The highest of the `varying` digits that promise groups below `most_in_group`, or all of them if that saves too few passes.
pub(super) fn grouping_digits(
    (len, varying): (u64, u32),
    statistics: impl Fn(u32) -> Statistics,
    (most_in_group, fewest_saved): (u32, u32),
) -> u32 {
    // The largest group and the agreeing pairs, if digits are independent.
    let (mut rest, mut largest, mut expected) = (varying, len as f32, PAIRS);
    for taken in 1..=MOST_GROUPING_PASSES {
        if rest.count_ones() <= fewest_saved {
            break;
        }
        let Statistics { most, agreement, agreeing } = statistics(rest.ilog2());
        rest ^= 1 << rest.ilog2();
        largest *= math::rough_quotient(most as f32, len as f32);
        expected *= agreement;
        // Where they are not, more pairs agree than four standard deviations explain, and the groups are larger by as much.
        let excess = math::rough_quotient(agreeing as f32, 1.125 * expected + 32.0).max(1.0);
        let with_chance = if taken == 1 { largest } else { 1.07 * largest * excess + 64.0 };
        // That says little where hardly any pair should agree. But they also show how large an average key's group is.
        let mean_group = agreeing as f32 * len as f32 * (1.0 / PAIRS);
        if with_chance.max(0.75 * mean_group) < most_in_group as f32 {
            return varying ^ rest;
        }
    }
    varying
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Count,
    Pass,
    Bounds,
    Finish,
    Copy,
}

/// What is left to do. Sets of digits have a bit for each.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Plan {
    pub(super) len: u64,
    /// Those of the step.
    pub(super) tasks: u32,
    /// In a pass, the places of each warp. For the bounds, their spacing. In the finish, how many each task has.
    pub(super) stride: u32,
    /// The digits that get a pass, and those of them that have yet to.
    digits: u32,
    unsorted: u32,
    /// Those that vary. If they are more, the groups are left to be sorted.
    varying: u32,
    /// How many passes are done.
    pub(super) passes: u32,
    /// Whether the first pass goes to the output, so that the last does too.
    is_swapped: u32,
    /// Whether equal keys have the same bits. Without values, their order then does not show.
    is_plain: u32,
    step: u32,
    /// The index of the last bound.
    pub(super) bounds: u32,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Plan {}
// SAFETY: integers with no padding.
unsafe impl Pod for Plan {}

impl Plan {
    pub(super) fn first(len: u64, is_short: bool) -> Self {
        Self { len, ..Self::zeroed() }.at(if is_short { Step::Finish } else { Step::Count })
    }

    pub(super) fn after_count(
        len: u64,
        (digits, varying): (u32, u32),
        is_in_place: bool,
        is_plain: bool,
    ) -> Self {
        let is_swapped = (!is_in_place && digits.count_ones() % 2 == 1).into();
        Self {
            len,
            digits,
            unsorted: digits,
            varying,
            is_swapped,
            is_plain: is_plain.into(),
            ..Self::zeroed()
        }
        .going_on()
    }

    pub(super) fn after_pass(self) -> Self {
        Self { unsorted: self.unsorted & (self.unsorted - 1), passes: self.passes + 1, ..self }
            .going_on()
    }

    pub(super) fn after_bounds(self, is_any_oversized: bool) -> Self {
        match is_any_oversized {
            true => Self { digits: self.varying, unsorted: self.varying, ..self }.going_on(),
            false => self.at(Step::Finish),
        }
    }

    fn going_on(self) -> Self {
        self.at(match self.unsorted {
            0 if self.digits == self.varying => Step::Copy,
            0 => Step::Bounds,
            _ => Step::Pass,
        })
    }

    fn at(self, step: Step) -> Self {
        Self { step: step as u32, ..self }
    }

    pub(super) fn is_at(&self, step: Step) -> bool {
        // LLVM would turn a few such tests into a table of jumps, and so hide from ptxas that all lanes go the same way.
        math::opaque(self.step) == step as u32
    }

    pub(super) fn is_last(&self) -> bool {
        let is_sorted =
            self.is_at(Step::Pass) && self.is_last_pass() && self.next_stage() == Stage::Output;
        is_sorted || self.is_at(Step::Finish) || self.is_at(Step::Copy)
    }

    /// Whether the items are in order after this pass.
    pub(super) fn is_last_pass(&self) -> bool {
        self.unsorted.is_power_of_two() && self.digits == self.varying
    }

    /// That of this pass.
    pub(super) fn digit(&self) -> u32 {
        self.unsorted.trailing_zeros()
    }

    /// The lowest that gets a pass.
    pub(super) fn first_digit(&self) -> u32 {
        self.digits.trailing_zeros()
    }

    pub(super) fn is_plain(&self) -> bool {
        self.is_plain != 0
    }

    /// Where the items are.
    pub(super) fn stage(&self) -> Stage {
        Stage::after(self.passes, self.is_swapped != 0)
    }

    /// Where a pass takes them.
    pub(super) fn next_stage(&self) -> Stage {
        Stage::after(self.passes + 1, self.is_swapped != 0)
    }
}
