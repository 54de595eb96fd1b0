//! Derives the device crate's manifest from the user's, so that both builds see the same code.

use crate::device;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};
use toml::{Table, Value};

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Manifest>,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Manifest {
    manifest_path: PathBuf,
    edition: String,
    dependencies: Vec<Dependency>,
    features: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    rename: Option<String>,
    /// None for a normal dependency.
    kind: Option<String>,
    req: String,
    source: Option<String>,
    path: Option<PathBuf>,
    registry: Option<String>,
    target: Option<String>,
    optional: bool,
    uses_default_features: bool,
    features: Vec<String>,
}

impl Dependency {
    fn key(&self) -> &str {
        self.rename.as_deref().unwrap_or(&self.name)
    }

    fn crate_name(&self) -> String {
        self.key().replace('-', "_")
    }

    /// The keys of a manifest's entry that say where the package comes from.
    fn origin(&self) -> Vec<(&str, String)> {
        if let Some(path) = &self.path {
            return vec![("path", path.display().to_string())];
        }
        if let Some(url) = self.source.as_deref().and_then(|source| source.strip_prefix("git+")) {
            let (url, reference) = url.split_once('?').unwrap_or((url, ""));
            let reference =
                reference.split_once('=').map(|(kind, name)| (kind, name.replace("%2F", "/")));
            return [("git", url.to_owned())].into_iter().chain(reference).collect();
        }
        let registry = self.registry.clone().map(|index| ("registry-index", index));
        [("version", self.req.clone())].into_iter().chain(registry).collect()
    }
}

/// The package whose build script is running.
pub(crate) struct Package {
    manifest: Manifest,
    workspace: PathBuf,
}

impl Package {
    pub(crate) fn read(root: &Path) -> Result<Self> {
        let output = device::cargo()
            .current_dir(root)
            .args(["metadata", "--no-deps", "--format-version=1"])
            .output()?;
        ensure!(
            output.status.success(),
            "cargo metadata failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let Metadata { packages, workspace_root } = serde_json::from_slice(&output.stdout)?;
        let own = root.join("Cargo.toml").canonicalize()?;
        let is_own =
            |package: &Manifest| package.manifest_path.canonicalize().is_ok_and(|path| path == own);
        let manifest = packages
            .into_iter()
            .find(is_own)
            .context("cargo metadata does not list this package")?;
        Ok(Self { manifest, workspace: workspace_root })
    }

    fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.manifest.dependencies.iter().filter(|dependency| dependency.kind.is_none())
    }

    pub(crate) fn lock_file(&self) -> Option<PathBuf> {
        Some(self.workspace.join("Cargo.lock")).filter(|path| path.exists())
    }

    /// The files that decide what the device crate depends on.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let folders = self
            .dependencies()
            .filter_map(|dependency| dependency.path.as_ref())
            .chain([&self.workspace]);
        let manifests = folders.map(|folder| folder.join("Cargo.toml"));
        manifests.chain([self.manifest.manifest_path.clone()]).chain(self.lock_file()).collect()
    }

    /// The name under which this package's code knows the dependency `package`.
    pub(crate) fn name_of(&self, package: &str) -> Result<String> {
        let dependency = self.dependencies().find(|dependency| dependency.name == package);
        Ok(dependency
            .with_context(|| format!("add `{package}` to this package's [dependencies]"))?
            .crate_name())
    }

    /// A manifest with this package's edition, enabled features and patches, and those of its
    /// dependencies that are `named`.
    pub(crate) fn device_manifest(&self, named: &BTreeSet<String>) -> Result<Table> {
        let enabled = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let enabled: Vec<&str> =
            enabled.split(',').filter(|name| !name.is_empty() && *name != "default").collect();
        let implied =
            |name: &str| self.manifest.features.get(name).into_iter().flatten().map(String::as_str);
        let implied: Vec<&str> = enabled
            .iter()
            .chain(&["default"])
            .flat_map(|name| {
                let on = *name != "default" || env::var_os("CARGO_FEATURE_DEFAULT").is_some();
                implied(name).filter(move |_| on)
            })
            .collect();

        let mut targets = BTreeMap::<&str, BTreeMap<&str, Table>>::new();
        for dependency in self.dependencies() {
            let key = dependency.key();
            let activates = |entry: &&str| {
                entry.strip_prefix("dep:").or(entry.split_once('/').map(|pair| pair.0)) == Some(key)
            };
            let wanted = dependency.name == "warpfold" || named.contains(&dependency.crate_name());
            if !wanted || dependency.optional && !implied.iter().any(activates) {
                continue;
            }
            let forwarded = implied.iter().filter_map(|entry| entry.split_once('/'));
            let forwarded = forwarded
                .filter(|(owner, _)| owner.trim_end_matches('?') == key)
                .map(|pair| pair.1);
            let features = dependency.features.iter().map(String::as_str).chain(forwarded);
            let features: Vec<_> = features.filter(|feature| !needs_host(feature)).collect();

            let mut entry: Table = dependency
                .origin()
                .into_iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect();
            entry.insert("package".into(), dependency.name.as_str().into());
            entry.insert("default-features".into(), dependency.uses_default_features.into());
            entry.insert("features".into(), features.into());
            let target =
                targets.entry(dependency.target.as_deref().unwrap_or("cfg(all())")).or_default();
            target.entry("dependencies").or_default().insert(key.into(), entry.into());
        }

        let own: Vec<_> = enabled.into_iter().filter(|feature| !needs_host(feature)).collect();
        let mut features: BTreeMap<_, _> = own.iter().map(|&name| (name, Vec::new())).collect();
        features.insert("default", own);
        let package = BTreeMap::from([("edition", self.manifest.edition.as_str())]);
        Ok(Table::from_iter([
            ("package".into(), package.into()),
            ("features".into(), features.into()),
            ("target".into(), targets.into()),
            ("patch".into(), self.patches()?.into()),
        ]))
    }

    /// The workspace's `[patch]` table, with its paths made absolute.
    fn patches(&self) -> Result<Table> {
        let mut root: Table = fs::read_to_string(self.workspace.join("Cargo.toml"))?.parse()?;
        let Some(Value::Table(mut patches)) = root.remove("patch") else { return Ok(Table::new()) };
        for (_, patch) in
            patches.iter_mut().filter_map(|(_, source)| source.as_table_mut()).flatten()
        {
            if let Some(Value::String(path)) = patch.get_mut("path") {
                *path = self.workspace.join(&path).display().to_string();
            }
        }
        Ok(patches)
    }
}

/// By convention these features link parts of the standard library that a GPU lacks.
fn needs_host(feature: &str) -> bool {
    matches!(feature.rsplit(['_', '-']).next(), Some("std" | "alloc")) && !feature.starts_with("no")
}
