//! Derives the device crate's manifest from the user's, so that both builds see the same code.

use crate::toolchain::{cargo, output};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};
use toml::Table;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Manifest>,
    workspace_root: PathBuf,
    metadata: serde_json::Value,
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

    /// The origin of warpfold: the very source that the host is built from, which `patches` then give to any other
    /// dependency too. The kernels' parameters have no layout that outlasts a version.
    fn as_built(&self, patches: &mut Table) -> Vec<(&str, String)> {
        // A vendored manifest's paths lead nowhere, but a vendor folder has only the one version.
        let source =
            env::var("DEP_WARPFOLD_SOURCE").ok().filter(|folder| !is_vendored(Path::new(folder)));
        let Some(source) = source else { return self.origin() };
        let declared =
            self.origin().into_iter().find(|(key, _)| matches!(*key, "git" | "registry-index"));
        for origin in declared.map(|(_, url)| url).into_iter().chain(["crates-io".into()]) {
            if let Some(patched) =
                patches.entry(origin).or_insert(Table::new().into()).as_table_mut()
            {
                patched
                    .insert("warpfold".into(), BTreeMap::from([("path", source.as_str())]).into());
            }
        }
        vec![("path", source)]
    }
}

/// The package whose build script is running.
pub(crate) struct Package {
    manifest: Manifest,
    pub(crate) workspace: PathBuf,
    /// Whether the workspace lists features for the GPU, and the package has none of them enabled.
    pub(crate) is_emulated_only: bool,
}

/// Whether `cargo vendor` put a package in this folder.
fn is_vendored(folder: &Path) -> bool {
    folder.join(".cargo-checksum.json").exists()
}

impl Package {
    /// Reads the package in `root`. It may write to `out`.
    pub(crate) fn read(root: &Path, out: &Path) -> Result<Self> {
        // Cargo refuses a manifest that lies within a workspace and is no member, so it gets a copy that stands alone.
        let copy = out.join("manifest");
        let folder = if is_vendored(root) { &copy } else { root };
        if is_vendored(root) {
            let mut manifest: Table = fs::read_to_string(root.join("Cargo.toml"))?.parse()?;
            manifest.insert("workspace".into(), Table::new().into());
            fs::create_dir_all(copy.join("src"))?;
            fs::write(copy.join("Cargo.toml"), manifest.to_string())?;
            fs::write(copy.join("src/lib.rs"), "")?;
        }
        let mut command = cargo();
        command.current_dir(folder).args(["metadata", "--no-deps", "--format-version=1"]);
        let metadata = output(&mut command).context("cargo metadata failed")?;
        let Metadata { packages, workspace_root, metadata } = serde_json::from_str(&metadata)?;
        let own = folder.join("Cargo.toml").canonicalize()?;
        let is_own =
            |package: &Manifest| package.manifest_path.canonicalize().is_ok_and(|path| path == own);
        let manifest = packages
            .into_iter()
            .find(is_own)
            .context("cargo metadata does not list this package")?;
        let enabled = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let is_enabled =
            |feature: &serde_json::Value| enabled.split(',').any(|name| feature == name);
        let gpu_features = metadata["warpfold"]["gpu-features"].as_array();
        Ok(Self {
            manifest,
            is_emulated_only: gpu_features.is_some_and(|listed| !listed.iter().any(is_enabled)),
            workspace: if is_vendored(root) { root.to_owned() } else { workspace_root },
        })
    }

    fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.manifest.dependencies.iter().filter(|dependency| dependency.kind.is_none())
    }

    /// The files that decide what the device crate depends on.
    pub(crate) fn inputs(&self, out: &Path) -> Vec<PathBuf> {
        let folders = self
            .dependencies()
            .filter_map(|dependency| dependency.path.as_ref())
            .chain([&self.workspace]);
        let manifests = folders.map(|folder| folder.join("Cargo.toml"));
        manifests
            .chain([self.manifest.manifest_path.clone()])
            .filter(|path| !path.starts_with(out))
            .collect()
    }

    /// The name under which this package's code knows the dependency `package`.
    pub(crate) fn name_of(&self, package: &str) -> Result<String> {
        let dependency = self.dependencies().find(|dependency| dependency.name == package);
        Ok(dependency
            .with_context(|| format!("add `{package}` to this package's [dependencies]"))?
            .crate_name())
    }

    /// A manifest with this package's edition and enabled features, and those of its dependencies that are `named`.
    pub(crate) fn device_manifest(&self, named: &BTreeSet<String>, mut patches: Table) -> Table {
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

            let origin = if dependency.name == "warpfold" {
                dependency.as_built(&mut patches)
            } else {
                dependency.origin()
            };
            let mut entry: Table =
                origin.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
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
        Table::from_iter([
            ("package".into(), package.into()),
            ("features".into(), features.into()),
            ("target".into(), targets.into()),
            ("patch".into(), patches.into()),
        ])
    }
}

/// By convention these features link parts of the standard library that a GPU lacks.
fn needs_host(feature: &str) -> bool {
    matches!(feature.rsplit(['_', '-']).next(), Some("std" | "alloc")) && !feature.starts_with("no")
}
