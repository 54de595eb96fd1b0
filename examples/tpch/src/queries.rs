//! The queries, on one device and on a group of them. Money stays in integers, so every sum is exact.

use crate::table::{FLAGS, STATUSES, Table};
use anyhow::Result;
use std::ops::Range;
use warpfold::Direction::{Ascending, Descending};
use warpfold::expr::{col, constant};
use warpfold::{Backend, Expr, Queue};
use warpfold_nccl::Group;

/// In days from 1970: the year 1994, and 90 days before 1998-12-01.
pub const Q6_YEAR: Range<i16> = 8766..9131;
pub const Q1_LAST_DAY: i16 = 10_471;

/// Each pair of a flag and a status.
pub const GROUPS: usize = FLAGS.len() * STATUSES.len();

pub trait Queries<B> {
    /// Query 6: what some small discounts cost in a year, in units of 10^-4.
    fn q6(&mut self, table: &Table<B>) -> Result<i64>;

    /// Query 1: the quantity, the price, the discounted price, the charge and the count, each for every group.
    fn q1(&mut self, table: &Table<B>) -> Result<Vec<Vec<u64>>>;

    /// `count(distinct l_partkey)`.
    fn distinct_parts(&mut self, table: &Table<B>) -> Result<usize>;

    /// The three orders with the greatest price, and that price. It does not count on the table being in order.
    fn top_orders(&mut self, table: &Table<B>) -> Result<Vec<(i32, i64)>>;
}

impl<B: Backend> Table<B> {
    fn q6_revenue(&self) -> Expr<'_, B, i32> {
        let wanted = col(&self.shipped).inside(Q6_YEAR)
            & col(&self.discount).inside(5..=7)
            & col(&self.quantity).lt(24);
        (col(&self.price) * col(&self.discount).cast::<i32>()).filter(wanted)
    }

    fn q1_group(&self) -> Expr<'_, B, u8> {
        (col(&self.flag) * STATUSES.len() as u8 + col(&self.status))
            .filter(col(&self.shipped).le(Q1_LAST_DAY))
    }

    fn q1_weights(&self) -> [Expr<'_, B, u64>; 5] {
        let price = col(&self.price).cast::<u64>();
        let discounted = &price * (100 - col(&self.discount)).cast::<u64>();
        let charge = &discounted * (100 + col(&self.tax)).cast::<u64>();
        [col(&self.quantity).cast(), price, discounted, charge, constant(1)]
    }
}

impl<B: Backend> Queries<B> for Queue<B> {
    fn q6(&mut self, table: &Table<B>) -> Result<i64> {
        Ok(self.sum(&table.q6_revenue())?)
    }

    fn q1(&mut self, table: &Table<B>) -> Result<Vec<Vec<u64>>> {
        Ok(self.weighted_histogram(
            &table.q1_group(),
            &table.q1_weights(),
            GROUPS,
            0..GROUPS as u8,
        )?)
    }

    fn distinct_parts(&mut self, table: &Table<B>) -> Result<usize> {
        Ok(self.select_unique(&self.sort_keys(&table.part, Ascending)?)?.len())
    }

    fn top_orders(&mut self, table: &Table<B>) -> Result<Vec<(i32, i64)>> {
        let (orders, prices) = self.sort_pairs(&table.order, &table.price, Ascending)?;
        let (orders, totals) = self.sum_by_key::<_, _, i64>(&orders, &prices)?;
        let (totals, places) = self.top_k::<_, u32>(&totals, 3, Descending)?;
        let orders = self.gather(&orders, &places)?;
        Ok(self.download(&orders)?.into_iter().zip(self.download(&totals)?).collect())
    }
}

/// The same on one rank, whose table is its shard.
impl<B: Backend> Queries<B> for Group<B> {
    fn q6(&mut self, table: &Table<B>) -> Result<i64> {
        Ok(self.sum(&table.q6_revenue())?)
    }

    fn q1(&mut self, table: &Table<B>) -> Result<Vec<Vec<u64>>> {
        Ok(self.weighted_histogram(
            &table.q1_group(),
            &table.q1_weights(),
            GROUPS,
            0..GROUPS as u8,
        )?)
    }

    fn distinct_parts(&mut self, table: &Table<B>) -> Result<usize> {
        let parts = self.sort_keys(&table.part, Ascending)?.items;
        Ok(self.select_unique(&parts)?.total)
    }

    fn top_orders(&mut self, table: &Table<B>) -> Result<Vec<(i32, i64)>> {
        let (orders, prices) = self.sort_pairs(&table.order, &table.price, Ascending)?.items;
        let (orders, totals) = self.sum_by_key::<_, _, i64>(&orders, &prices)?.items;
        let (totals, places) = self.top_k::<_, u32>(&totals, 3, Descending)?;
        let (orders, queue) = (self.gather(&orders, &places)?, self.queue());
        Ok(queue.download(&orders)?.into_iter().zip(queue.download(&totals)?).collect())
    }
}
