//! The public API as one line for each item.
//!
//! A line names no module that users cannot see, so moving code does not change it. It does hold whatever could
//! narrow the item: a member comes with the bounds of its `impl`, a trait with the members that it requires, and an
//! exhaustive type with its variants or fields.

use crate::shell::{Run, cargo, root, work_folder};
use anyhow::{Context, Result};
use public_api::PublicItem;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};
use std::fs;

/// What stands for a trait or type that users cannot name.
const PRIVATE: &str = "Sealed";

/// The one module that is re-exported whole.
const MATH: &str = "warpfold_kernels::math::";

/// The crates that build on warpfold, with the features that show all their items.
const COMPANIONS: [(&str, &str); 2] = [
    ("warpfold-candle", "--no-default-features"),
    ("warpfold-nccl", "--features=cudarc-019,cudarc/nccl"),
];

/// One crate as rustdoc sees it.
struct Crate {
    json: Value,
    items: Vec<PublicItem>,
}

impl Crate {
    fn read(package: &str, features: &str) -> Result<Self> {
        let name = package.replace('-', "_");
        let mut rustdoc = cargo(&["rustdoc", "--quiet", "--lib", features, "--package", package]);
        rustdoc.arg("--target-dir").arg(work_folder("docs"));
        rustdoc.args(["--", "-Zunstable-options", "--output-format=json"]);
        rustdoc
            .env("RUSTC_BOOTSTRAP", &name)
            .env("DOCS_RS", "1")
            .env_remove("CUDA_LIBRARY_PATH")
            .run()?;
        let path = work_folder("docs/doc").join(name + ".json");
        let items =
            public_api::Builder::from_rustdoc_json(&path).omit_blanket_impls(true).build()?;
        Ok(Self {
            json: serde_json::from_slice(&fs::read(path)?)?,
            items: items.into_items().collect(),
        })
    }

    fn entry(&self, id: impl ToString) -> &Value {
        &self.json["index"][id.to_string()]
    }

    /// `struct`, `impl`, `function` and so on, and the details.
    fn kind(&self, id: impl ToString) -> (&str, &Value) {
        let inner = self.entry(id)["inner"].as_object().and_then(|inner| inner.iter().next());
        inner.map_or(("", &Value::Null), |(kind, details)| (kind, details))
    }

    fn name(&self, id: impl ToString) -> &str {
        self.entry(id)["name"].as_str().unwrap_or_default()
    }

    /// The members that cannot grow in number without breaking a program.
    fn closed_members(&self, id: u32) -> Vec<&str> {
        let (kind, details) = self.kind(id);
        let is_open = self.entry(id)["attrs"].to_string().contains("non_exhaustive");
        let members = match kind {
            "trait" => &details["items"],
            "enum" if !is_open => &details["variants"],
            "variant" if !is_open => &details["kind"]["struct"]["fields"],
            "struct" if !is_open => &details["kind"]["plain"]["fields"],
            _ => &Value::Null,
        };
        let is_provided = |member: &&Value| match self.kind(member) {
            ("function", details) => details["has_body"] == true,
            ("assoc_const", details) => !details["value"].is_null(),
            _ => false,
        };
        members
            .as_array()
            .into_iter()
            .flatten()
            .filter(|id| !is_provided(id))
            .map(|id| self.name(id))
            .collect()
    }

    /// Each line, with full paths, and whether it declares a name in a module.
    fn lines(&self) -> Vec<(String, bool)> {
        let texts: HashMap<_, _> =
            self.items.iter().map(|item| (item.id(), item.to_string())).collect();
        let line = |item: &PublicItem| {
            let (id, text) = (item.id().0, item.to_string().replacen("pub ", "", 1));
            let closed =
                Some(self.closed_members(id).join(", ")).filter(|members| !members.is_empty());
            let text = closed.map_or(text.clone(), |members| format!("{text} {{ {members} }}"));
            let parent = item.parent_id().map(|parent| self.kind(parent.0));
            match (self.kind(id), parent) {
                (("impl", details), _) => {
                    let is_unstable = ["Freeze", "UnsafeUnpin", "StructuralPartialEq"]
                        .iter()
                        .any(|name| text.contains(name));
                    let is_promise = !details["trait"].is_null()
                        && details["is_negative"] != true
                        && !is_unstable;
                    is_promise.then_some((text, false))
                }
                // The line of a trait's `impl` says all there is, but for its types.
                ((kind, _), Some(("impl", details))) => {
                    (details["trait"].is_null() || kind == "assoc_type").then(|| {
                        let header = &texts[&item.parent_id().expect("it has a parent")];
                        (format!("{header} {{ {} }}", without_owner(&text, self.name(id))), false)
                    })
                }
                (_, Some(("trait" | "enum" | "struct" | "variant", _))) => Some((text, false)),
                _ => Some((text, true)),
            }
        };
        self.items.iter().filter_map(line).collect()
    }
}

/// `fn run(..)` for `fn Plan<B>::run(..)`.
fn without_owner(member: &str, name: &str) -> String {
    let is_keyword = |word: &&str| matches!(*word, "unsafe" | "const" | "fn" | "type");
    let keywords: Vec<_> = member.split(' ').take_while(is_keyword).collect();
    let ends_name = |at: &usize| !member[at + 2 + name.len()..].starts_with(is_in_name);
    let at = member.match_indices(&format!("::{name}")).map(|found| found.0).find(ends_name);
    format!("{} {}", keywords.join(" "), &member[at.map_or(0, |at| at + 2)..])
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Replaces each path of two or more segments.
fn map_paths(line: &str, mut map: impl FnMut(&str) -> String) -> String {
    let is_in_path = |c| is_in_name(c) || c == ':';
    let mut piece = |piece: &str| {
        let path = piece.trim_end_matches(|c| !is_in_name(c));
        let is_path = path.contains("::") && !path.starts_with("::");
        if is_path { map(path) + &piece[path.len()..] } else { piece.into() }
    };
    line.split_inclusive(|c| !is_in_path(c)).map(&mut piece).collect()
}

/// A path from its first type or trait on, or else its last segment. A kind keeps its module, as plans share its name.
fn bare(path: &str) -> String {
    let segments: Vec<_> = path.split("::").collect();
    let first = segments
        .iter()
        .position(|segment| segment.starts_with(char::is_uppercase))
        .unwrap_or(segments.len() - 1);
    segments[first - usize::from(first > 0 && segments[first - 1] == "kind")..].join("::")
}

/// The first path in a line.
fn subject(line: &str) -> String {
    let mut first = None;
    map_paths(line, |path| first.get_or_insert(path.to_owned()).clone());
    first.unwrap_or_default()
}

pub fn lines() -> Result<Vec<String>> {
    let mut lines = own_lines()?;
    for (package, features) in COMPANIONS {
        let shorten = |(line, _): (String, bool)| format!("{package}: {}", map_paths(&line, bare));
        lines.extend(Crate::read(package, features)?.lines().into_iter().map(shorten));
    }
    Ok(lines)
}

fn own_lines() -> Result<Vec<String>> {
    let mut lines = [
        Crate::read("warpfold", "--all-features")?.lines(),
        Crate::read("warpfold-build", "--all-features")?.lines(),
    ]
    .concat();

    // rustdoc lists a re-export from another crate by name alone, so those items are looked up there.
    let declared = |lines: &[(String, bool)]| -> Vec<_> {
        lines.iter().filter(|line| line.1).map(|line| subject(&line.0)).collect()
    };
    let exported: HashMap<_, _> =
        declared(&lines).into_iter().map(|path| (bare(&path), path)).collect();
    let re_exported: BTreeSet<_> = lines
        .extract_if(.., |line| line.0.starts_with("use "))
        .map(|line| bare(&subject(&line.0)))
        .collect();
    let is_public = |path: &str| {
        let name = bare(path);
        let owner = name.split("::").next().unwrap_or_default();
        if path.starts_with("warpfold_kernels") {
            re_exported.contains(owner) || path.strip_prefix(MATH) == Some(&name)
        } else {
            exported.contains_key(owner)
        }
    };
    for (line, declares) in Crate::read("warpfold-kernels", "--all-features")?.lines() {
        let path = subject(&line);
        if declares && is_public(&path) {
            let module = if path.starts_with(MATH) { "math::" } else { "" };
            let public = exported
                .get(&bare(&path))
                .cloned()
                .unwrap_or(format!("warpfold::{module}{}", bare(&path)));
            lines.push((line.replacen(&path, &public, 1), true));
        } else if !declares && (line.starts_with("impl") || is_public(&path)) {
            lines.push((line, false));
        }
    }

    let shorten = |(line, declares): (String, bool)| {
        let mut keeps_path = declares;
        let line = map_paths(&line, |path| match path.split("::").next().unwrap_or_default() {
            _ if std::mem::take(&mut keeps_path) => path.into(),
            own if own.starts_with("warpfold") => {
                if is_public(path) {
                    bare(path)
                } else {
                    PRIVATE.into()
                }
            }
            library @ ("cust" | "cudarc" | "half") => format!("{library}::{}", bare(path)),
            _ => bare(path),
        });
        // An `impl` for a private type or of a private trait is no part of the API.
        (!(line.starts_with("impl") && line.contains(PRIVATE))).then_some(line)
    };
    let manifest: toml::Table =
        fs::read_to_string(root().join("crates/warpfold/Cargo.toml"))?.parse()?;
    let features = manifest["features"].as_table().context("warpfold has no features")?.keys();
    Ok(lines
        .into_iter()
        .filter_map(shorten)
        .chain(features.map(|name| format!("feature {name}")))
        .collect())
}
