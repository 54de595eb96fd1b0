//! The same rules on the host, in `f64`.

use crate::sampler::{NO_TOKEN, Settings};
use anyhow::{Context, Result, ensure};

/// The device rounds each weight in `f32`, and then down to a whole number.
const SLACK: f64 = 1e-4;

/// The candidates of one row, with their probabilities.
pub struct Row {
    pub tokens: Vec<u32>,
    /// The running sum, from 0.
    sums: Vec<f64>,
    top_p: f64,
}

impl Row {
    pub fn new(logits: &[f32], Settings { temperature, top_k, top_p }: Settings) -> Self {
        let mut ranked = Vec::from_iter((0..).zip(logits.iter().map(|&logit| f64::from(logit))));
        ranked.sort_by(|(_, a), (_, b)| b.partial_cmp(a).unwrap_or(a.is_nan().cmp(&b.is_nan())));
        ranked.truncate(top_k);
        let (best, mut sums) = (ranked[0].1, vec![0.0]);
        for &(_, logit) in &ranked {
            let gap = if logit == f64::INFINITY { 0.0 } else { logit - best };
            sums.push(sums[sums.len() - 1] + (gap / f64::from(temperature)).exp().max(0.0));
        }
        Self { tokens: ranked.into_iter().map(|(token, _)| token).collect(), sums, top_p }
    }

    /// Checks the size of the `nucleus`, and that `token` is the one at this `fraction` of it.
    pub fn check(&self, nucleus: usize, fraction: f64, token: u32) -> Result<()> {
        let total = self.sums[self.tokens.len()];
        if total == 0.0 {
            ensure!(token == NO_TOKEN, "it drew {token}, but no token has a weight");
            return Ok(());
        }
        let holds = |rank: usize, point: f64| {
            (self.sums[rank] - SLACK * total..=self.sums[rank + 1] + SLACK * total).contains(&point)
        };
        ensure!(
            holds(nucleus - 1, self.top_p * total),
            "its nucleus does not have {nucleus} tokens"
        );
        let rank = self.tokens[..nucleus].iter().position(|&candidate| candidate == token);
        let rank =
            rank.with_context(|| format!("it drew {token}, which is outside the nucleus"))?;
        ensure!(self.sums[rank + 1] > self.sums[rank], "it drew {token}, which has weight 0");
        ensure!(
            holds(rank, fraction * self.sums[nucleus]),
            "it drew {token}, which is not at {fraction} of the nucleus"
        );
        Ok(())
    }
}
