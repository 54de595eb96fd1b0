//! A shipped kernel, cut at its holes.

/// A kernel's PTX.
#[derive(Debug, PartialEq)]
pub(super) struct Template<'t> {
    /// All before the parenthesis that closes the entry's parameters.
    pub(super) head: &'t str,
    /// The size of its own parameter.
    pub(super) parameter_bytes: usize,
    /// Its limit on registers.
    pub(super) registers: u32,
    /// The rest, a line each.
    pub(super) body: Vec<Line<'t>>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Line<'t> {
    pub(super) text: &'t str,
    /// The input that it reads, if it is a hole, and how.
    pub(super) hole: Option<(usize, Hole<'t>)>,
}

/// The names are the kernel's registers.
#[derive(Debug, PartialEq)]
pub(super) enum Hole<'t> {
    /// So many `bytes` go to the `words`, and a bit for each item that is kept to `kept`.
    Read {
        address: &'t str,
        bytes: usize,
        words: Vec<&'t str>,
        kept: &'t str,
    },
    Prefetch {
        address: &'t str,
    },
}

impl<'t> Template<'t> {
    /// None if the text is not as `warpfold-build` and the kernels' `arch::hole` write it.
    pub(super) fn parse(ptx: &'t str) -> Option<Self> {
        let (head, rest) = ptx.split_once("\n)\n.maxnreg ")?;
        let parameter_bytes = head.strip_suffix(']')?.rsplit_once('[')?.1.parse().ok()?;
        let (registers, body) = rest.split_once('\n')?;
        // A function that was not inlined could not reach the parameter.
        if head.contains(MARK) {
            return None;
        }
        let body = body.lines().map(Line::parse).collect::<Option<_>>()?;
        Some(Self { head, parameter_bytes, registers: registers.parse().ok()?, body })
    }
}

const MARK: &str = "; /*hole ";

impl<'t> Line<'t> {
    /// Whether it is an instruction after which the next always runs, in the same scope. Only the common ones are known to be.
    pub(super) fn is_straight(&self) -> bool {
        const OPCODES: [&str; 18] = [
            "add", "and", "bfe", "cvt", "ld", "mad", "max", "min", "mov", "mul", "or", "prmt",
            "selp", "setp", "shl", "shr", "sub", "xor",
        ];
        self.text.split_once('.').is_some_and(|(opcode, _)| OPCODES.contains(&opcode))
    }

    fn parse(text: &'t str) -> Option<Self> {
        let Some((code, input)) = text.split_once(MARK) else {
            return Some(Self { text, hole: None });
        };
        let (before, rest) = code.split_once('[')?;
        let (address, after) = rest.split_once(']')?;
        let (opcode, words) = before.split_once(' ')?;
        let read = |bytes| {
            let words = words.split([',', '{', '}']).filter(|word| !word.is_empty()).collect();
            Some(Hole::Read {
                address,
                bytes,
                words,
                kept: after.strip_prefix("; mov.b32 ")?.strip_suffix(",-1")?,
            })
        };
        let hole = match opcode {
            "prefetch.global.L2" => Hole::Prefetch { address },
            "ld.global.u8" => read(1)?,
            "ld.global.u16" => read(2)?,
            "ld.global.u32" => read(4)?,
            "ld.global.v2.u32" => read(8)?,
            "ld.global.v4.u32" => read(16)?,
            _ => return None,
        };
        Some(Self { text, hole: Some((input.strip_suffix("*/")?.parse().ok()?, hole)) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = ".visible .entry warpfold(\n.param .align 8 .b8 warpfold_param_0[40]";
    const READ: &str = "ld.global.v2.u32 {r1,r20},[d3]; mov.b32 r4,-1; /*hole 1*/";

    #[test]
    fn holes_are_told_from_other_loads() {
        let ptx = format!(
            "{HEAD}\n)\n.maxnreg 48\n{{\nld.global.u32 r1,[d3];\n{READ}\nprefetch.global.L2 [d7]; /*hole 0*/\n}}\n"
        );
        let template = Template::parse(&ptx).unwrap();
        assert_eq!((template.head, template.parameter_bytes, template.registers), (HEAD, 40, 48));
        let read = Hole::Read { address: "d3", bytes: 8, words: vec!["r1", "r20"], kept: "r4" };
        let holes = Vec::from_iter(template.body.into_iter().map(|line| line.hole));
        assert_eq!(
            holes,
            [None, None, Some((1, read)), Some((0, Hole::Prefetch { address: "d7" })), None]
        );
    }

    #[test]
    fn a_hole_that_cannot_be_filled_is_refused() {
        let with = |before: &str, line: &str| {
            Template::parse(&format!("{before}{HEAD}\n)\n.maxnreg 48\n{{\n{line}\n}}\n")).is_some()
        };
        let outside = format!(".func symbol1()\n{{\n{READ}\n}}\n");
        assert_eq!(
            [with("", READ), with(&outside, READ), with("", &READ.replace("v2.u32", "v2.u64"))],
            [true, false, false]
        );
    }
}
