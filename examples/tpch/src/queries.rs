//! The queries, on the device. Money stays in integers, so every sum is exact.

use crate::table::{FLAGS, STATUSES, Table};
use anyhow::Result;
use std::ops::Range;
use warpfold::Direction::{Ascending, Descending};
use warpfold::expr::{col, constant};
use warpfold::{Backend, Queue};

/// In days from 1970: the year 1994, and 90 days before 1998-12-01.
pub const Q6_YEAR: Range<i16> = 8766..9131;
pub const Q1_LAST_DAY: i16 = 10_471;

/// Each pair of a flag and a status.
pub const GROUPS: usize = FLAGS.len() * STATUSES.len();

impl<B: Backend> Table<B> {
    /// Query 6: what some small discounts cost in a year, in units of 10^-4.
    pub fn q6(&self, queue: &Queue<B>) -> Result<i64> {
        let wanted = col(&self.shipped).inside(Q6_YEAR)
            & col(&self.discount).inside(5..=7)
            & col(&self.quantity).lt(24);
        Ok(queue.sum(&(col(&self.price) * col(&self.discount).cast::<i32>()).filter(wanted))?)
    }

    /// Query 1: the quantity, the price, the discounted price, the charge and the count, each for every group.
    pub fn q1(&self, queue: &Queue<B>) -> Result<Vec<Vec<u64>>> {
        let group = (col(&self.flag) * STATUSES.len() as u8 + col(&self.status))
            .filter(col(&self.shipped).le(Q1_LAST_DAY));
        let price = col(&self.price).cast::<u64>();
        let discounted = &price * (100 - col(&self.discount)).cast::<u64>();
        let charge = &discounted * (100 + col(&self.tax)).cast::<u64>();
        let weights = [col(&self.quantity).cast(), price, discounted, charge, constant(1)];
        Ok(queue.weighted_histogram(&group, GROUPS, 0..GROUPS as u8, &weights)?)
    }

    /// `count(distinct l_partkey)`.
    pub fn distinct_parts(&self, queue: &Queue<B>) -> Result<usize> {
        Ok(queue.select_unique(&queue.sort_keys(&self.part, Ascending)?)?.len())
    }

    /// The three orders with the greatest price, and that price. It does not count on the table being in order.
    pub fn top_orders(&self, queue: &Queue<B>) -> Result<Vec<(i32, i64)>> {
        let (orders, prices) = queue.sort_pairs(&self.order, &self.price, Ascending)?;
        let (orders, totals) = queue.sum_by_key::<_, _, i64>(&orders, &prices)?;
        let (totals, places) = queue.top_k::<_, u32>(&totals, 3, Descending)?;
        let orders = queue.gather(&orders, &places)?;
        Ok(queue.download(&orders)?.into_iter().zip(queue.download(&totals)?).collect())
    }
}
