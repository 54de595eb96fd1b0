//! Searches that a few lanes make together, in fewer trips to memory than one would take.

use super::{LANES, ballot, lane};

/// The first index below `len` that is not `before` the point, or `len`. Each `team` of lanes, a power of two, makes one
/// search. Whatever `before` answers, it is asked only about indices below `len`.
#[inline(always)]
pub(crate) fn partition_point(len: u64, team: u32, before: impl Fn(u64) -> bool) -> u64 {
    let (member, ways) = (lane() & (team - 1), team.max(2));
    let (mut low, mut high) = (0, len);
    while ballot(low < high) != 0 {
        // Each member asks about the last index of one stretch. A lane on its own has the first of two.
        let stretch = (high - low + u64::from(ways - 1)) >> ways.trailing_zeros();
        let end = low + stretch * u64::from(member + 1);
        let votes = ballot(low < high && end <= high && before(end - 1)) >> (lane() - member);
        let passed = (votes & (u32::MAX >> (LANES - team))).trailing_ones();
        low += stretch * u64::from(passed);
        if passed < team {
            high = high.min((low + stretch).saturating_sub(1)).max(low);
        }
    }
    low
}
