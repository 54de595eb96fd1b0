//! A crate with kernels of its own, built in other ways than as an application.

use crate::kernels;
use crate::project::{Project, ROOT};

#[test]
#[ignore = "needs the rust-src component"]
fn documentation_needs_no_source_of_core() {
    let project = Project::new("documented", "'raw'")
        .with("WARPFOLD_RUST_SRC", "/nowhere")
        .with("DOCS_RS", "1");
    project
        .write("app/src/kernels.rs", &kernels("u32", "SelectIf(u32, Keep);"))
        .main("")
        .passes("check");
}

#[test]
#[ignore = "needs the rust-src component"]
fn a_library_gets_the_applications_warpfold() {
    let project = Project::new("application", "'raw'");
    let library = "
        workspace = {}
        package = { name = 'shared', version = '1.0.0', edition = '2021' }
        dependencies = { warpfold = '0', bytemuck = { version = '1', features = ['derive'] } }
        build-dependencies.warpfold-build = '0'";
    let its_lock = "version = 4
        [[package]]\nname = 'warpfold'\nversion = '0.0.1'
        source = 'registry+https://github.com/rust-lang/crates.io-index'";
    let workspace = format!(
        "workspace = {{ resolver = '2', members = ['app'], exclude = ['shared'], dependencies.shared.path = 'shared' }}
        profile.dev.debug = false
        [patch.crates-io]
        warpfold.path = '{ROOT}/crates/warpfold'
        warpfold-build.path = '{ROOT}/crates/warpfold-build'"
    );
    project
        .write("Cargo.toml", &workspace)
        .write("shared/Cargo.toml", library)
        .write("shared/Cargo.lock", its_lock)
        .write("shared/build.rs", "fn main() { warpfold_build::compile([\"src/kernels.rs\"]); }")
        .write("shared/src/kernels.rs", &kernels("u32", "SelectIf(u32, Keep);"))
        .write("shared/src/lib.rs", "pub mod kernels;")
        .write("app/build.rs", "fn main() {}")
        .write("app/src/kernels.rs", "pub use shared::kernels::*;")
        .main("")
        .passes("check");
}

#[test]
#[ignore = "needs the rust-src component, and ptxas on the path"]
fn a_kernel_that_spills_gets_a_warning() {
    let project = Project::new("spilling", "'raw'");
    let fitting = kernels("u32", "SelectIf(u32, Keep);");
    assert!(
        !project.write("app/src/kernels.rs", &fitting).main("").passes("check").contains("spills")
    );

    let local_array = "{ let mut all = [0_u8; 99]; all[self.0 as usize % 99] = 1; all[self.0 as usize / 7 % 99] == 0 }";
    let log = project
        .write("app/src/kernels.rs", &fitting.replace("{ true }", local_array))
        .passes("check");
    assert!(
        log.contains("src/kernels.rs: SelectIf(u32, Keep) at") && log.contains("spills"),
        "{log}"
    );
}
