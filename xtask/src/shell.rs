//! Paths of the checkout, and running other programs.

use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// A folder for what these commands fetch and generate.
pub fn work_folder(name: &str) -> PathBuf {
    root().join("target").join(name)
}

/// Writes each text to its path within `folder`.
pub fn write_all<'a>(
    folder: &Path,
    files: impl IntoIterator<Item = (&'a str, String)>,
) -> Result<()> {
    for (name, text) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap_or(folder))?;
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}

/// Cargo, run in the workspace's root.
pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = warpfold_build::toolchain::cargo();
    command.current_dir(root()).args(arguments);
    command
}

pub trait Run {
    /// Runs to a successful end.
    fn run(&mut self) -> Result<()>;
    /// The same, returning what was printed on stdout.
    fn read(&mut self) -> Result<String>;
    /// The same for a Cargo build, returning what it made.
    fn built(&mut self) -> Result<Artifacts>;
}

/// Programs and shared libraries, by the name of their target.
pub struct Artifacts(BTreeMap<String, PathBuf>);

impl Artifacts {
    pub fn take(&mut self, name: &str) -> Result<PathBuf> {
        self.0.remove(name).with_context(|| format!("Cargo did not build `{name}`"))
    }
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot run `{}`", describe(self)))?;
        ensure!(status.success(), "`{}` failed ({status})", describe(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot run `{}`", describe(self)))?;
        ensure!(output.status.success(), "`{}` failed ({})", describe(self), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }

    fn built(&mut self) -> Result<Artifacts> {
        let artifact = |line: &str| {
            let message: serde_json::Value = serde_json::from_str(line).ok()?;
            let library = message["filenames"][0].as_str().filter(|path| path.ends_with(".so"));
            Some((
                message["target"]["name"].as_str()?.into(),
                message["executable"].as_str().or(library)?.into(),
            ))
        };
        Ok(Artifacts(
            self.arg("--message-format=json-render-diagnostics")
                .read()?
                .lines()
                .filter_map(artifact)
                .collect(),
        ))
    }
}
