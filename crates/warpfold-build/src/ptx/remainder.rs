//! Makes `%` on floats exact.
//!
//! LLVM compiles it for this target as `x - trunc(x / y) * y`, which is wrong once the quotient is rounded. Nothing
//! else truncates a float to a float, but for `math::trunc`, which is marked. So the instruction that uses such a
//! quotient is replaced with a call, and ptxas drops what is then unused.

use super::items;
use anyhow::{Result, bail};
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

/// One line, as in `fma.rn.f32 %r6, %r5, %r2, %r1;`.
struct Instruction<'a> {
    line: &'a str,
    opcode: &'a str,
    operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Self {
        let mut words = line.split([' ', '\t', ',', ';', '\n']).filter(|word| !word.is_empty());
        Self { line, opcode: words.next().unwrap_or(""), operands: words.collect() }
    }

    /// The opcode without its modifiers, and the operands.
    fn parts(&self) -> (&'a str, &[&'a str]) {
        (self.opcode.split('.').next().unwrap_or(""), &self.operands)
    }

    fn truncates(&self) -> bool {
        matches!(self.opcode, "cvt.rzi.f32.f32" | "cvt.rzi.f64.f64")
            && !self.line.contains("// exact")
    }
}

/// The same PTX, with a call for each `%`.
pub(crate) fn with_exact_remainders(ptx: &str) -> Result<String> {
    let mut exact = ptx.to_owned();
    for function in items(ptx).iter().filter(|item| item.text.contains("cvt.rzi.f")) {
        exact = exact.replacen(function.text, &rewrite(function.text)?, 1);
    }
    Ok(exact)
}

fn rewrite(function: &str) -> Result<String> {
    let code: Vec<_> = function.split_inclusive('\n').map(Instruction::parse).collect();
    let mut quotients: HashSet<_> =
        code.iter().filter(|line| line.truncates()).map(|line| line.operands[0]).collect();
    let mut tested_for_infinity = HashMap::new();
    for line in &code {
        match line.parts() {
            ("neg", &[negated, quotient]) if quotients.contains(quotient) => {
                quotients.insert(negated);
            }
            ("testp", &[test, value]) if line.opcode.contains("infinite") => {
                tested_for_infinity.insert(test, value);
            }
            _ => {}
        }
    }

    let (mut text, mut divisors) = (String::new(), HashMap::new());
    for line in &code {
        let (bits, one) = if line.opcode.ends_with("64") {
            (64, "0d3FF0000000000000")
        } else {
            (32, "0f3F800000")
        };
        // The sign of a divisor makes no difference.
        let (result, x, y) = match line.parts() {
            ("fma", &[result, quotient, y, x] | &[result, y, quotient, x])
                if quotients.contains(quotient) =>
            {
                (result, x, y)
            }
            ("sub", &[result, x, quotient]) if quotients.contains(quotient) => (result, x, one),
            ("add", &[result, x, quotient] | &[result, quotient, x])
                if quotients.contains(quotient) =>
            {
                (result, x, one)
            }
            // LLVM gives `x` for an infinite divisor, even where `x` is infinite too.
            ("selp", &[result, _, exact, test])
                if divisors
                    .get(exact)
                    .is_some_and(|y| tested_for_infinity.get(test) == Some(y)) =>
            {
                writeln!(text, "\tmov.b{bits} {result}, {exact};")?;
                continue;
            }
            (name, [_, sources @ ..])
                if name != "neg" && sources.iter().any(|source| quotients.contains(source)) =>
            {
                bail!(
                    "a `%` of floats compiles to `{}`, which is not exact; use `libm::fmod` there",
                    line.line.trim()
                )
            }
            _ => {
                text += line.line;
                continue;
            }
        };
        divisors.insert(result, y);
        writeln!(
            text,
            "\t{{\n\t.param .b{bits} x, y, rest;\n\tst.param.f{bits} [x], {x};\n\tst.param.f{bits} [y], {y};\n\
             \tcall (rest), warpfold_remainder_f{bits}, (x, y);\n\tld.param.f{bits} {result}, [rest];\n\t}}"
        )?;
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::rewrite;

    const QUOTIENT: &str = "div.rn.f32 %r3, %r1, %r2;\ncvt.rzi.f32.f32 %r4, %r3;\n";

    #[test]
    fn a_remainder_becomes_a_call() {
        let rest = "neg.f32 %r5, %r4;\nfma.rn.f32 %r6, %r5, %r2, %r1;\ntestp.infinite.f32 %p1, %r2;\nselp.f32 %r7, %r1, %r6, %p1;\n";
        let exact = rewrite(&[QUOTIENT, rest].concat()).unwrap();
        for part in [
            "[x], %r1;",
            "[y], %r2;",
            "warpfold_remainder_f32",
            "%r6, [rest];",
            "mov.b32 %r7, %r6;",
        ] {
            assert!(exact.contains(part), "{exact}");
        }
        assert!(!exact.contains("fma") && !exact.contains("selp"), "{exact}");
    }

    #[test]
    fn a_marked_truncation_is_left_alone() {
        let fraction = "cvt.rzi.f64.f64 %rd2, %rd1; // exact\nsub.rn.f64 %rd3, %rd1, %rd2;\n";
        assert_eq!(rewrite(fraction).unwrap(), fraction);
    }

    #[test]
    fn an_unknown_form_is_refused() {
        let error = rewrite(&[QUOTIENT, "mul.f32 %r5, %r4, %r2;\n"].concat()).unwrap_err();
        assert!(error.to_string().contains("libm::fmod"));
    }
}
