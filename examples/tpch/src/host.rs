//! The same queries in plain loops, which check the device's answers.

use crate::answers::Answers;
use crate::queries::{GROUPS, Q1_LAST_DAY, Q6_YEAR};
use crate::table::{HostTable, STATUSES};
use std::cmp::Reverse;

pub fn answers(table: &HostTable) -> Answers {
    let room = |keys: &[i32]| keys.iter().max().map_or(0, |&key| key as usize + 1);
    let (mut q6, mut q1) = (0, vec![vec![0; GROUPS]; 5]);
    let (mut parts, mut totals) = (vec![false; room(&table.part)], vec![0; room(&table.order)]);
    for row in 0..table.rows() {
        let [quantity, discount, tax] =
            [&table.quantity, &table.discount, &table.tax].map(|column| u64::from(column[row]));
        let price = table.price[row] as u64;
        if Q6_YEAR.contains(&table.shipped[row]) && (5..=7).contains(&discount) && quantity < 24 {
            q6 += (price * discount) as i64;
        }
        if table.shipped[row] <= Q1_LAST_DAY {
            let group =
                usize::from(table.flag[row]) * STATUSES.len() + usize::from(table.status[row]);
            let terms = [
                quantity,
                price,
                price * (100 - discount),
                price * (100 - discount) * (100 + tax),
                1,
            ];
            q1.iter_mut().zip(terms).for_each(|(sums, term)| sums[group] += term);
        }
        parts[table.part[row] as usize] = true;
        totals[table.order[row] as usize] += price as i64;
    }
    let mut top_orders = Vec::from_iter((0..).zip(totals).filter(|&(_, total)| total > 0));
    top_orders.sort_by_key(|&(_, total)| Reverse(total));
    top_orders.truncate(3);
    Answers {
        q6,
        q1,
        distinct_parts: parts.into_iter().filter(|&is_seen| is_seen).count(),
        top_orders,
    }
}
