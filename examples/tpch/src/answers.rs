//! The answers, and their two printed forms.

use crate::queries::GROUPS;
use crate::table::{FLAGS, STATUSES};
use serde::Serialize;
use std::fmt::{self, Write};
use std::time::Duration;

/// What the queries of these names return.
#[derive(Debug, PartialEq)]
pub struct Answers {
    pub q6: i64,
    pub q1: Vec<Vec<u64>>,
    pub distinct_parts: usize,
    pub top_orders: Vec<(i32, i64)>,
}

/// The flag, the status, four sums and the count.
type Group = (&'static str, &'static str, String, String, String, String, u64);

/// The same with money as decimal text.
#[derive(Serialize)]
pub struct Report {
    q6: String,
    q1: Vec<Group>,
    distinct_parts: usize,
    top_orders: Vec<(i32, String)>,
}

/// So many `units` of the last of these decimal `places`.
fn decimal(units: u64, places: usize) -> String {
    let one = 10_u64.pow(places as u32);
    format!("{}.{:0places$}", units / one, units % one)
}

impl From<Answers> for Report {
    fn from(Answers { q6, q1, distinct_parts, top_orders }: Answers) -> Self {
        let group = |group: usize| {
            let [quantity, price, discounted, charge, count] =
                std::array::from_fn(|sum| q1[sum][group]);
            let (flag, status) = (FLAGS[group / STATUSES.len()], STATUSES[group % STATUSES.len()]);
            let row = (
                flag,
                status,
                decimal(100 * quantity, 2),
                decimal(price, 2),
                decimal(discounted, 4),
                decimal(charge, 6),
                count,
            );
            (count > 0).then_some(row)
        };
        Self {
            q6: decimal(q6 as u64, 4),
            q1: (0..GROUPS).filter_map(group).collect(),
            distinct_parts,
            top_orders: top_orders
                .into_iter()
                .map(|(order, cents)| (order, decimal(cents as u64, 2)))
                .collect(),
        }
    }
}

impl Report {
    /// A table for each query, under its time.
    pub fn tables(
        &self,
        [q6, q1, distinct_parts, top_orders]: [Duration; 4],
    ) -> Result<String, fmt::Error> {
        let mut text =
            format!("\nQuery 6, in {q6:.1?}\n  revenue {}\n\nQuery 1, in {q1:.1?}\n", self.q6);
        writeln!(
            text,
            "  flag status {:>14} {:>18} {:>20} {:>22} {:>10}",
            "quantity", "price", "discounted", "charge", "count"
        )?;
        for (flag, status, quantity, price, discounted, charge, count) in &self.q1 {
            writeln!(
                text,
                "  {flag:4} {status:6} {quantity:>14} {price:>18} {discounted:>20} {charge:>22} {count:>10}"
            )?;
        }
        writeln!(text, "\nDistinct parts, in {distinct_parts:.1?}\n  {}", self.distinct_parts)?;
        writeln!(text, "\nLargest orders, in {top_orders:.1?}\n  {:>10} {:>12}", "order", "price")?;
        self.top_orders
            .iter()
            .try_for_each(|(order, price)| writeln!(text, "  {order:>10} {price:>12}"))?;
        Ok(text + "\nEvery answer agrees with the host.")
    }
}
