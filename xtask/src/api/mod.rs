//! Keeps the listing of the public API fresh, and checks it against those of the releases.

mod listing;

use crate::shell::root;
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::fs;

const LISTING: &str = "docs/public-api.txt";

const QUEUE_INDEX: &str = "crates/warpfold/src/queue/index.rs";

/// The listing of each release. They never change.
const RELEASED: &str = "tests/released/api";

pub fn run(check: bool) -> Result<()> {
    let fresh = listing::lines()?;
    let fresh: BTreeSet<_> = fresh.iter().map(String::as_str).collect();

    // A line holds all that could narrow its item, so an item that is narrowed is a line that is gone.
    for release in fs::read_dir(root().join(RELEASED))? {
        let path = release?.path();
        let listed = fs::read_to_string(&path)?;
        let lost: Vec<_> = listed.lines().filter(|line| !fresh.contains(line)).collect();
        ensure!(
            lost.is_empty(),
            "these items of {} are gone or changed:\n{}",
            path.display(),
            lost.join("\n")
        );
    }

    let index = fs::read_to_string(root().join(QUEUE_INDEX))?;
    let index: BTreeSet<_> = index.split([' ', ';', '\n']).chain(["new"]).collect();
    for line in &fresh {
        let method =
            line.split_once("Queue<B> { fn ").and_then(|(_, rest)| rest.split(['<', '(']).next());
        ensure!(method.is_none_or(|method| index.contains(method)), "{QUEUE_INDEX} lacks {line}");
    }

    let path = root().join(LISTING);
    if !check {
        return Ok(fs::write(
            path,
            fresh.iter().map(|line| format!("{line}\n")).collect::<String>(),
        )?);
    }
    let listed = fs::read_to_string(path)?;
    let listed: BTreeSet<_> = listed.lines().collect();
    listed.difference(&fresh).for_each(|line| eprintln!("- {line}"));
    fresh.difference(&listed).for_each(|line| eprintln!("+ {line}"));
    ensure!(
        listed == fresh,
        "the API differs from {LISTING}; if that is meant, run `cargo xtask api`"
    );
    Ok(())
}
