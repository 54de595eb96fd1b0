//! What a user's build says: misuse that must not compile, and the messages of the build helper.

mod builds;
mod project;

use project::Project;

const KEEP: &str = "
    use bytemuck::{Pod, Zeroable};
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    pub struct Keep(pub State);
    impl<T> warpfold::Predicate<T> for Keep {
        fn test(&self, _: T) -> bool { true }
    }
";

fn kernels(state: &str, declared: &str) -> String {
    format!("{KEEP} type State = {state}; warpfold::kernels! {{ {declared} }}")
}

#[test]
fn misuse_does_not_compile() {
    let project = Project::new("misuse", "");
    project.write("app/src/kernels.rs", &kernels("u32", "SelectIf(u32, Keep);"));
    project.main("plan.run(&mut temp, &input, &mut output, &mut count, keep)?;").passes("check");

    let misuses = [
        (
            "plan.run(&mut temp, &input, &mut output, &mut 0_u64, keep)?;",
            "`u64` is not writable device memory",
        ),
        ("plan.run(&mut temp, &vec![1], &mut output, &mut count, keep)?;", "is not device memory"),
        (
            "plan.run(&mut temp, &output, &mut output, &mut count, keep)?;",
            "cannot borrow `output` as mutable",
        ),
        (
            "plan.run(&mut temp, &input, &mut output.view(), &mut count, keep)?;",
            "is not writable device memory",
        ),
        (
            "plan.run(&mut temp, &queue.upload(&[1.0])?, &mut output, &mut count, keep)?;",
            "that holds `u32`",
        ),
        ("queue.upload_into(&[7_u8], &mut temp)?;", "is not writable device memory"),
        (
            "plan.run(&mut queue.alloc::<u32>(9)?, &input, &mut output, &mut count, keep)?;",
            "is not temp storage",
        ),
        (
            "queue.select_if(&input, |item: u32| item < 7)?;",
            "a closure cannot be compiled for the GPU",
        ),
        ("let view = input.view(); drop(input); queue.max(&view)?;", "cannot move out of `input`"),
        ("let _: u8 = queue.sum(&input)?;", "`u32` cannot be summed into `u8`"),
        ("DeviceHistogram::histogram_even::<u32, u16>(&queue, 1, 1)?;", "Counter"),
        ("queue.histogram_even(&input, 1, 0.0..1.0)?;", "integer samples take integer bounds"),
        ("queue.count_if(&input, keep)?;", "name it in the `warpfold::kernels!` call"),
        ("queue.max(&(expr::col(&input) + 1.5))?;", "is not an operand of type `u32`"),
        ("queue.max(&expr::col(&input).filter(expr::col(&input)))?;", "operand of type `bool`"),
        (
            "let next = expr::col(&output) + 1; queue.scatter(&next, &input, &mut output)?;",
            "cannot borrow `output` as mutable",
        ),
    ];
    for (code, message) in misuses {
        project.main(code).fails("check", message);
    }

    project.main("");
    let declarations = [
        ("[u8; 1025]", "SelectIf(u32, Keep);", "at most 1 KiB of state"),
        ("u32", "SelectIf(u32, Keep); SelectIf([u8; 513], Keep);", "at most 512 bytes"),
        ("u32", "SelectIf(u32, Keep); Select(u8, Keep);", "is not a kernel"),
    ];
    for (state, declared, message) in declarations {
        project.write("app/src/kernels.rs", &kernels(state, declared)).fails("check", message);
    }
    project
        .write("app/build.rs", "fn main() { warpfold_build::compile([\"src/gone.rs\"]); }")
        .fails("check", "src/gone.rs does not exist");
    project
        .write("app/build.rs", "fn main() {}")
        .fails("check", "needs a build.rs that calls `warpfold_build::compile`");
}

#[test]
fn sealed_traits_keep_out_of_generic_code() {
    let generic = "
        trait Mine: Copy { type Word; type Bound; const LOWEST: Self; fn same(self); fn sum() -> Self; }
        fn mine<T: histogram::Sample + SumOf<T> + Key + Mine + std::ops::Add>(a: T, _: T::Word, _: T::Bound) {
            (a.add(T::LOWEST), a.same(), T::sum());
        }";
    let project = Project::new("generic", "");
    project.write("app/src/kernels.rs", &kernels("u32", "SelectIf(u32, Keep);"));
    project.main(generic).passes("check");
    project.main("fn lowest<T: Number>() -> T { T::LOWEST }").fails("check", "`LOWEST`");
}

#[test]
#[ignore = "needs the rust-src component"]
fn only_a_program_with_an_expression_links_the_splicer() {
    let project = Project::new("links", "'raw'");
    project.write("app/src/kernels.rs", &kernels("u32", "SelectIf(u32, Keep);"));
    let links = |input: &str| {
        project.main(&format!(
            "fn on<B: Backend>(queue: &Queue<B>, x: &Buffer<B, u32>) -> Result<Option<u32>> {{ queue.max({input}) }}
             std::hint::black_box(on::<backend::Raw> as fn(_, _) -> _);"
        ));
        project.passes("build");
        let program = std::fs::read(format!("{}/target/outside/debug/links", project::ROOT));
        let text = String::from_utf8_lossy(&program.unwrap()).into_owned();
        ["operation Add", "an expression may have"].map(|mark| text.contains(mark))
    };
    assert_eq!(links("x"), [false; 2]);
    assert_eq!(links("&(expr::col(x) + 1)"), [true; 2]);
}

#[test]
#[ignore = "needs the rust-src component"]
fn the_build_helper_says_what_to_do() {
    let project = Project::new("helper", "'raw'");
    let good = kernels("shared::Limit", "SelectIf(u32, Keep);");
    project.write("app/src/kernels.rs", &good).main("").passes("check");
    assert!(!project.passes("check").contains("Dirty"), "nothing changed, yet the build ran again");
    assert!(
        project
            .write("shared/src/lib.rs", "#![no_std]\npub type Limit = u64;")
            .passes("check")
            .contains("Dirty helper")
    );
    project.passes("clippy");

    // The loader stops at this empty file, so there is no driver even on a machine that has one.
    project.write("libcuda.so.1", "").main("backend::check_driver()?;").fails_with(
        "run",
        ("LD_LIBRARY_PATH", "."),
        "Error: NoDriver",
    );

    project
        .main("let _: Option<&dyn Input<backend::Raw, u32>> = Some(&input);")
        .fails("check", "is not device memory of `");
    project.main("").fails_with(
        "check",
        ("WARPFOLD_RUST_SRC", "/nowhere"),
        "rustup component add rust-src",
    );

    let by_target = "#[cfg(unix)] const N: usize = 1; #[cfg(not(unix))] const N: usize = 2;";
    let swapped =
        "#[repr(C)] pub struct Pair { #[cfg(unix)] a: u32, b: f32, #[cfg(not(unix))] a: u32 }";
    let faults = [
        (format!("{good} pub fn f() -> u32 {{ std::process::id() }}"), "without `std`"),
        (format!("{good} pub fn f() -> u32 {{ 1.5 }}"), "kernels.rs:"),
        (format!("{good} pub fn f(x: f32) -> f32 {{ x.sqrt() }}"), "`warpfold::math`"),
        (
            good.replace(
                "{ true }",
                "{ extern \"C\" { fn getpid() -> i32; } unsafe { getpid() > 0 } }",
            ),
            "uses `getpid`, which is not defined for the GPU",
        ),
        (good.replace("{ true }", "{ f64::from_bits(self.0) as i128 & 1 == 0 }"), "cast to `i128`"),
        (format!("{good} mod other;"), "is in another file"),
        (
            kernels("[u8; N]", "SelectIf(u32, Keep);") + by_target,
            "another size or alignment on the GPU",
        ),
        (format!("{good} {swapped}"), "the layout of `Pair` depends on a `cfg`"),
    ];
    for (source, message) in faults {
        project.write("app/src/kernels.rs", &source).fails("check", message);
    }
    project
        .write("app/src/kernels.rs", &good)
        .main("warpfold::kernels! { SelectIf(u8, kernels::Keep); }")
        .fails("check", "list its file");
}
