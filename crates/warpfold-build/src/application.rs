//! The workspace that Cargo is building, whose lock file, patches and configuration decide every version.
//!
//! A build script is not told where that is, and a library's own lock file may be nothing like it.

use anyhow::Result;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::{env, fs};
use toml::{Table, Value};

/// Where Cargo is told to keep the lock file instead of beside the manifest.
pub(crate) const LOCK_FILE: &str = "CARGO_RESOLVER_LOCKFILE_PATH";

#[derive(Deserialize)]
struct Lock {
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    version: String,
}

pub(crate) struct Application {
    pub(crate) folder: PathBuf,
    pub(crate) lock_file: Option<PathBuf>,
}

impl Application {
    /// The first folder above the build's output, the shell's folder or the package's `workspace` whose lock file has
    /// this package and the warpfold that it is being built with. Without one, the package stands for itself.
    pub(crate) fn find(out: &Path, workspace: &Path) -> Self {
        let (shell, variable) = (env::var_os("PWD").map(PathBuf::from), |name| env::var(name).ok());
        let needed = [
            (variable("CARGO_PKG_NAME"), variable("CARGO_PKG_VERSION")),
            (Some("warpfold".into()), variable("DEP_WARPFOLD_VERSION")),
        ];
        let is_in_use = |path: &PathBuf| {
            let lock =
                fs::read_to_string(path).ok().and_then(|text| toml::from_str::<Lock>(&text).ok());
            let has = |lock: &Lock, (name, version): &(Option<String>, Option<String>)| {
                let is_it = |locked: &&Locked| Some(&locked.name) == name.as_ref();
                lock.package
                    .iter()
                    .filter(is_it)
                    .any(|locked| version.as_ref().is_none_or(|version| *version == locked.version))
            };
            lock.is_some_and(|lock| needed.iter().all(|package| has(&lock, package)))
        };

        let mut folders =
            [out].into_iter().chain(shell.as_deref()).chain([workspace]).flat_map(Path::ancestors);
        let found = folders.find(|folder| {
            folder.join("Cargo.toml").exists() && is_in_use(&folder.join("Cargo.lock"))
        });
        let folder = found.unwrap_or(workspace).to_owned();
        let lock_files = env::var_os(LOCK_FILE)
            .map(PathBuf::from)
            .into_iter()
            .chain([folder.join("Cargo.lock")]);
        Self { lock_file: lock_files.into_iter().find(is_in_use), folder }
    }

    /// The files that decide what the device crate depends on.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        [self.folder.join("Cargo.toml")].into_iter().chain(self.lock_file.clone())
    }

    /// Its `[patch]` table, with the paths made absolute.
    pub(crate) fn patches(&self) -> Result<Table> {
        let mut root: Table = fs::read_to_string(self.folder.join("Cargo.toml"))?.parse()?;
        let Some(Value::Table(mut patches)) = root.remove("patch") else { return Ok(Table::new()) };
        for (_, patch) in
            patches.iter_mut().filter_map(|(_, source)| source.as_table_mut()).flatten()
        {
            if let Some(Value::String(path)) = patch.get_mut("path") {
                *path = self.folder.join(&path).display().to_string();
            }
        }
        Ok(patches)
    }
}
