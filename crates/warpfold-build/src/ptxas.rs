//! Asks NVIDIA's assembler whether a kernel fits in its registers.

use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;

/// ptxas parks up to this much that is used once for a tile, even where it could do without.
pub const HARMLESS_BYTES: u32 = 16;

/// Assembles the module in `file`, and returns its largest stack frame. Spills and local arrays both live there.
pub fn stack_bytes(ptxas: &Path, file: &Path, architecture: &str) -> Result<u32> {
    let mut command = Command::new(ptxas);
    command.args(["--verbose", "--gpu-name", architecture, "--output-file"]);
    let output = command.arg(if cfg!(windows) { "nul" } else { "/dev/null" }).arg(file).output()?;
    let report = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{report}");
    let frames = report
        .lines()
        .filter_map(|line| line.trim().split_once(" bytes stack frame")?.0.parse().ok());
    frames.max().with_context(|| format!("ptxas reported no stack frame:\n{report}"))
}
