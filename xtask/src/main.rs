//! x
#![allow(dead_code)]
mod ptx;
mod shell;
mod tools;
fn main() -> anyhow::Result<()> {
    ptx::run(std::env::args().any(|a| a == "--check"))
}
