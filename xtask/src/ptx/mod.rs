//! Regenerates and checks the PTX of the built-in kernels.

mod registers;

use crate::family::Family;
use crate::shell::{root, work_folder};
use crate::tools;
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use warpfold_build::device::DeviceCrate;
use warpfold_build::ptx::Module;
use warpfold_build::ptxas::{HARMLESS_BYTES, stack_bytes};

const ARCHITECTURES: [&str; 4] = ["sm_75", "sm_80", "sm_90", "sm_120"];

/// The kernels that may spill more than is harmless: how their names start, for which architectures, and how many bytes.
const TIGHT: [(&str, &[&str], u32); 20] = [
    // Saves registers around its call to the exact test, which only samples on a bin's edge make.
    ("histogram_estimate_", &ARCHITECTURES, 48),
    // Only while they read a misaligned image, byte by byte.
    ("histogram_even_u8_x4", &["sm_90"], 24),
    ("histogram_search_u8_x4", &["sm_90"], 24),
    // Only between rows.
    ("row_min_max_u8", &ARCHITECTURES, 40),
    // Would lose a third of their threads to keep 64-bit totals whole.
    ("sum_by_key_u", &ARCHITECTURES, 48),
    ("extreme_by_key_u", &ARCHITECTURES, 48),
    ("segmented_scan_extreme_u64", &ARCHITECTURES, 32),
    ("segmented_scan_sum_f32", &ARCHITECTURES, 24),
    // Holds every step of the sort in one kernel.
    ("sort_keys_", &ARCHITECTURES, 96),
    ("sort_pairs_", &ARCHITECTURES, 96),
    // Holds a network for each length in one kernel.
    ("short_sort_", &ARCHITECTURES, 32),
    // Keep a tile's keys, the contest and any window at once. With more registers, only half the threads would fit.
    ("row_top_k_", &ARCHITECTURES, 88),
    ("segmented_top_k_", &ARCHITECTURES, 296),
    // Holds the bins of a tile while it reads each weight.
    ("weighted_", &ARCHITECTURES, 64),
    // Their bounds are tuned on sm_90, where they do not spill.
    ("chunk_", &["sm_120"], 32),
    ("gather_", &["sm_120"], 176),
    ("scatter_", &["sm_120"], 80),
    ("row_", &["sm_75", "sm_80", "sm_120"], 40),
    ("flagged_records_", &["sm_75"], 24),
    ("partition_records_", &["sm_75"], 24),
];

/// The file of all operations of expressions. The tests assemble them, in the kernels that they are pasted into.
const FRAGMENTS: &str = "operations.txt";

/// PTX by file name.
type Files = BTreeMap<String, String>;

pub fn run(family: Family, check: bool) -> Result<()> {
    let folder = root().join(format!("kernels-ptx/ptx/{family}"));
    fs::create_dir_all(&folder)?;
    let (fresh, committed) = (compile(family)?, read(&folder)?);
    let stale: Vec<_> =
        fresh.iter().filter(|&(name, text)| committed.get(name) != Some(text)).collect();
    let unused: Vec<_> = committed.keys().filter(|name| !fresh.contains_key(*name)).collect();
    let bytes: usize = fresh.values().map(String::len).sum();

    if check {
        if let Some(name) = stale.first().map(|file| file.0).or(unused.first().copied()) {
            bail!(
                "{name} and {} other files are stale; run `cargo xtask ptx {family}`",
                stale.len() + unused.len() - 1
            );
        }
        assemble(&folder, &fresh)?;
    } else {
        stale.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        unused.iter().try_for_each(|name| fs::remove_file(folder.join(name)))?;
    }
    println!(
        "{family}: {} kernels, {bytes} bytes of PTX, {} changed",
        fresh.len(),
        stale.len() + unused.len()
    );
    Ok(())
}

fn compile(family: Family) -> Result<Files> {
    let kernels = root().join("kernels-ptx").display().to_string();
    let feature = format!("table-{family}");
    let device = DeviceCrate {
        folder: work_folder(&format!("ptx/{family}")),
        target: work_folder("warpfold-device"),
        config_folder: root().to_owned(),
        manifest: toml::toml! {
            package.edition = "2024"
            dependencies.warpfold-kernels = { path = kernels, features = [feature] }
        },
        lock_file: Some(root().join("Cargo.lock")),
        kernels_path: "warpfold_kernels".into(),
        modules: Vec::new(),
        rust_src: Some(tools::rust_src()?),
    };
    let (operations, kernels): (Vec<_>, _) = device
        .build()?
        .modules
        .into_iter()
        .partition(|module| module.name.starts_with("operation "));
    let mut files: Files = kernels
        .into_iter()
        .map(|module| (module.name + ".ptx", registers::reused(&module.text)))
        .collect();
    if !operations.is_empty() {
        let fragments = operations.iter().map(fragment).collect::<Result<Vec<_>>>()?;
        files.insert(FRAGMENTS.into(), fragments.join("\n\n") + "\n");
    }
    Ok(files)
}

/// An operation's name and its body, which must stand alone to be pasted into any kernel.
fn fragment(Module { name, text, .. }: &Module) -> Result<String> {
    let body = text.split_once("\n{\n").and_then(|(_, body)| body.strip_suffix("\n}\n"));
    let body = body.with_context(|| format!("{name} has no body"))?;
    if let Some(word) =
        ["symbol", "warpfold", ".local", "trap"].into_iter().find(|word| body.contains(word))
    {
        bail!("{name} has `{word}`");
    }
    Ok(format!("{name}\n{}", body.strip_suffix("\nret;").unwrap_or(body)))
}

fn read(folder: &Path) -> Result<Files> {
    let file = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok((entry.file_name().to_string_lossy().into_owned(), fs::read_to_string(entry.path())?))
    };
    fs::read_dir(folder)?.map(file).collect()
}

fn allowed_stack_bytes(name: &str, architecture: &str) -> u32 {
    let name = name.trim_start_matches("wide_");
    let tight =
        TIGHT.iter().find(|(start, on, _)| name.starts_with(start) && on.contains(&architecture));
    tight.map_or(HARMLESS_BYTES, |&(.., bytes)| bytes)
}

/// Has ptxas assemble every kernel for every architecture. Those that passed before are skipped.
fn assemble(folder: &Path, files: &Files) -> Result<()> {
    let (ptxas, passed) = (tools::ptxas()?, work_folder("ptx/assembled"));
    fs::create_dir_all(&passed)?;
    let problem = |name: &str, text: &str| -> Result<Option<String>> {
        let stamp = passed.join(
            BuildHasherDefault::<DefaultHasher>::default()
                .hash_one((text, ARCHITECTURES.map(|on| (on, allowed_stack_bytes(name, on)))))
                .to_string(),
        );
        if stamp.exists() {
            return Ok(None);
        }
        if let Some(word) = [".extern .func", "vprintf", "malloc", ".local"]
            .into_iter()
            .find(|word| text.contains(word))
        {
            return Ok(Some(format!("{name} has `{word}`")));
        }
        for architecture in ARCHITECTURES {
            let bytes = stack_bytes(&ptxas, &folder.join(name), architecture)?;
            if bytes > allowed_stack_bytes(name, architecture) {
                return Ok(Some(format!("{name} has {bytes} bytes of stack for {architecture}")));
            }
        }
        fs::write(stamp, "")?;
        Ok(None)
    };
    let problems: Vec<_> = files
        .par_iter()
        .filter(|(name, _)| *name != FRAGMENTS)
        .filter_map(|(name, text)| problem(name, text).transpose())
        .collect::<Result<_>>()?;
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    Ok(())
}
