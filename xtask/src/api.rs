//! The listing of the public API, so that no change to it goes unseen.

use crate::shell::{Run, cargo, root, work_folder};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::fs;

const LISTING: &str = "docs/public-api.txt";

pub fn run(check: bool) -> Result<()> {
    let mut lines = [items("warpfold")?, items("warpfold-build")?].concat();

    // rustdoc lists a re-export from another crate by name alone, so those items are looked up there.
    let exported: BTreeSet<_> = lines
        .iter()
        .filter(|line| line.starts_with("pub use "))
        .filter_map(|line| last_word(line))
        .collect();
    let is_exported = |line: &String| {
        let mut paths =
            line.split([' ', '<', '(']).filter(|word| word.starts_with("warpfold_kernels::"));
        let subject = if line.starts_with("impl") { paths.next_back() } else { paths.next() };
        line.contains("::kind::")
            || subject.is_some_and(|path| {
                path.trim_end_matches(':')
                    .split("::")
                    .skip(2)
                    .take(1)
                    .any(|name| exported.contains(name))
            })
    };
    lines.extend(items("warpfold-kernels")?.into_iter().filter(is_exported));

    let (fresh, path) = (lines.join("\n") + "\n", root().join(LISTING));
    if !check {
        return Ok(fs::write(path, fresh)?);
    }
    let listed = fs::read_to_string(path)?;
    let (old, new): (BTreeSet<_>, BTreeSet<_>) =
        (listed.lines().collect(), fresh.lines().collect());
    old.difference(&new).for_each(|line| eprintln!("- {line}"));
    new.difference(&old).for_each(|line| eprintln!("+ {line}"));
    ensure!(
        old == new,
        "the API differs from {LISTING}; if no released program can break, run `cargo xtask api`"
    );
    Ok(())
}

fn last_word(line: &str) -> Option<String> {
    line.rsplit("::").next().map(str::to_owned)
}

fn items(package: &str) -> Result<Vec<String>> {
    let name = package.replace('-', "_");
    let mut rustdoc = cargo(&[
        "rustdoc",
        "--quiet",
        "--lib",
        "--all-features",
        "--package",
        package,
        "--target-dir",
    ]);
    rustdoc.arg(work_folder("docs")).args(["--", "-Zunstable-options", "--output-format=json"]);
    rustdoc
        .env("RUSTC_BOOTSTRAP", &name)
        .env("DOCS_RS", "1")
        .env_remove("CUDA_LIBRARY_PATH")
        .run()?;
    let json = work_folder("docs/doc").join(name + ".json");
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .omit_auto_trait_impls(true)
        .build()?;
    Ok(api
        .items()
        .map(ToString::to_string)
        .filter(|line| !line.starts_with("pub fn") || !is_derived(line))
        .collect())
}

/// Whether it is a method of `Clone`, `Debug` or `PartialEq`, whose `impl` line says all there is.
fn is_derived(line: &str) -> bool {
    ["::clone(", "::fmt(", "::eq("].iter().any(|method| line.contains(method))
}
