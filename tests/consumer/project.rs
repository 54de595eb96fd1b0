//! A user's workspace: an application with a kernel file, and a crate of shared types.

use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Its folder, and the variables that Cargo is run with.
pub struct Project(TempDir, Vec<(&'static str, &'static str)>);

impl Project {
    pub fn new(name: &str, features: &str) -> Self {
        let project =
            Self(tempfile::Builder::new().prefix("with space").tempdir().unwrap(), Vec::new());
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2021'\n[dependencies]\n\
             warpfold = {{ path = '{ROOT}/crates/warpfold', features = [{features}] }}\n\
             bytemuck = {{ version = '1', features = ['derive'] }}\nshared.workspace = true\n\
             [build-dependencies]\nwarpfold-build.path = '{ROOT}/crates/warpfold-build'\n"
        );
        project
            .write("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['app']\ndependencies.shared.path = 'shared'\n[profile.dev]\ndebug = false\n")
            .write("Cargo.lock", &fs::read_to_string(Path::new(ROOT).join("Cargo.lock")).unwrap())
            .write("app/Cargo.toml", &manifest)
            .write("app/build.rs", "fn main() { warpfold_build::compile([\"src/kernels.rs\"]); }")
            .write("shared/Cargo.toml", "[package]\nname = 'shared'\nedition = '2021'\n")
            .write("shared/src/lib.rs", "#![no_std]\npub type Limit = u32;");
        project
    }

    pub fn with(mut self, variable: &'static str, value: &'static str) -> Self {
        self.1.push((variable, value));
        self
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Makes `code` the end of a `main` that has a queue, a plan and its buffers.
    pub fn main(&self, code: &str) -> &Self {
        let source = format!(
            "#![forbid(unsafe_code)]\n#![allow(unused)]\nmod kernels;\nuse warpfold::*;\nfn main() -> Result<()> {{
                let (queue, keep) = (Queue::new(Emulator::new())?, <kernels::Keep as bytemuck::Zeroable>::zeroed());
                let plan = DeviceSelect::r#if::<u32, kernels::Keep>(&queue, 1)?;
                let (mut temp, input) = (queue.temp_storage(plan.temp_storage_bytes())?, queue.upload(&[1_u32])?);
                let (mut output, mut count) = (queue.alloc::<u32>(1)?, queue.alloc::<u64>(1)?);
                {code}\nOk(())\n}}"
        );
        self.write("app/src/main.rs", &source)
    }

    fn cargo(&self, subcommand: &str, variable: Option<(&str, &str)>) -> (bool, String) {
        let mut command = Command::new(env!("CARGO"));
        command
            .args([subcommand, "--verbose", "--color=never"])
            .current_dir(&self.0)
            .envs(self.1.iter().copied().chain(variable));
        // Cargo passes on to this test what its own build script set.
        command.env_remove("WARPFOLD_KERNELS");
        let output = command
            .env("CARGO_TARGET_DIR", Path::new(ROOT).join("target/outside"))
            .output()
            .unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
    }

    #[track_caller]
    pub fn passes(&self, subcommand: &str) -> String {
        let (passed, log) = self.cargo(subcommand, None);
        assert!(passed, "{log}");
        log
    }

    #[track_caller]
    pub fn fails(&self, subcommand: &str, message: &str) {
        self.fails_with(subcommand, None, message);
    }

    #[track_caller]
    pub fn fails_with<'a>(
        &self,
        subcommand: &str,
        variable: impl Into<Option<(&'a str, &'a str)>>,
        message: &str,
    ) {
        let (passed, log) = self.cargo(subcommand, variable.into());
        assert!(
            !passed && log.contains(message),
            "expected a failure that says {message:?}, but got:\n{log}"
        );
    }
}
