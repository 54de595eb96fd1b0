//! Splits the PTX of a device build into one small module for each kernel.
//!
//! The driver compiles a whole module when it loads it, so small modules keep the first plan fast.
//! Symbols are renamed in order of use: their mangled names depend on where the source was.

mod negation;
mod remainder;

pub(crate) use remainder::with_exact_remainders;

use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::fmt::Write;

/// The name of the one entry in each module.
const ENTRY: &str = "warpfold";

const HEADER: [&str; 3] = [".version 7.4", ".target sm_75", ".address_size 64"];

/// What a module may leave undefined: its shared memory, and the functions that the driver supplies.
const SUPPLIED: [&str; 5] = ["warpfold_shared", "vprintf", "malloc", "free", "__assertfail"];

pub(crate) const PROBES: [&str; 2] = ["barrier probe", "barrier probe through a helper"];

/// Where a kernel that loops goes back to. Grids have one row, so a launch always jumps past the label. But that gives the
/// loop two entries, and ptxas hoists nothing out of such a loop into registers.
const START: &str =
    ".reg .pred is_first; .reg .b32 rows; mov.u32 rows, %nctaid.y; setp.eq.u32 is_first, rows, 1;
    @is_first bra.uni warpfold_round;\nwarpfold_start:\nbar.sync 0;\nwarpfold_round:\n";

/// One kernel.
#[derive(Debug)]
pub struct Module {
    /// The name in its marker.
    pub name: String,
    /// The file that declared it.
    pub file: String,
    /// The layout of its types.
    pub fingerprint: u64,
    /// The PTX.
    pub text: String,
}

/// A top-level declaration, variable or function.
struct Item<'a> {
    symbol: &'a str,
    text: &'a str,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$')
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(|line| line.split("//").next().unwrap_or("").trim())
        .filter(|line| !line.is_empty())
}

fn items(ptx: &str) -> Vec<Item<'_>> {
    let (mut items, mut start, mut end, mut in_body) = (Vec::new(), None, 0, false);
    for line in ptx.split_inclusive('\n') {
        let code = line.split("//").next().unwrap_or("").trim_end();
        if start.is_none() && code.trim_start().starts_with('.') && !HEADER.contains(&code) {
            start = Some(end);
        }
        end += line.len();
        in_body |= code == "{";
        if let Some(text) =
            start.take_if(|_| if in_body { code == "}" } else { code.ends_with(';') })
        {
            let text = &ptx[text..end];
            let mut words = text.split(|c| !is_word(c) && c != '.');
            let is_symbol =
                |word: &&str| word.starts_with(|c: char| c != '.' && !c.is_ascii_digit());
            let symbol = words.find(|word| is_symbol(word) && !word.starts_with("func_retval"));
            items.push(Item { symbol: symbol.unwrap_or(""), text });
            in_body = false;
        }
    }
    items
}

/// Every marked entry in `ptx`, with all that it refers to, sorted by name.
pub(crate) fn split(ptx: &str) -> Result<Vec<Module>> {
    let header: Vec<_> = code_lines(ptx).take(HEADER.len()).collect();
    ensure!(header == HEADER, "the device build ignored its flags: its PTX begins with {header:?}");
    let items = items(ptx);
    let mut by_symbol = HashMap::<_, Vec<_>>::new();
    for item in &items {
        by_symbol.entry(item.symbol).or_default().push(item);
    }
    let entries = items.iter().filter(|item| item.text.contains("// warpfold-name "));
    let mut modules = entries.map(|entry| module(entry, &by_symbol)).collect::<Result<Vec<_>>>()?;
    modules.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(modules)
}

fn module(entry: &Item<'_>, by_symbol: &HashMap<&str, Vec<&Item<'_>>>) -> Result<Module> {
    let marker = || {
        let (before, rest) = entry.text.split_once("// warpfold-name ")?;
        let (name, rest) = rest.split_once(" warpfold-file ")?;
        let (file, after) = rest.split_once('\n')?;
        let (registers, fingerprint) =
            entry.text.split_once("// warpfold-facts ")?.1.lines().next()?.split_once(' ')?;
        let text =
            format!("{before}\n{after}").replacen("\n{", &format!("\n.maxnreg {registers}\n{{"), 1);
        Some((name, file, fingerprint.parse().ok()?, text))
    };
    let (name, file, fingerprint, body) = marker().context("a kernel's marker is damaged")?;

    let body = with_start_label(body);
    let mut symbols = vec![entry.symbol];
    let mut used = Vec::new();
    collect(&body, by_symbol, &mut symbols, &mut used);

    let is_undefined = |symbol: &&&str| {
        by_symbol[**symbol].iter().all(|item| item.text.trim_start().starts_with(".extern"))
    };
    if let Some(symbol) =
        symbols.iter().filter(|symbol| !SUPPLIED.contains(symbol)).find(is_undefined)
    {
        bail!(
            "{file}: {name} uses `{symbol}`, which is not defined for the GPU; a kernel cannot call into the host or a C library"
        );
    }

    let mut text = HEADER.join("\n") + "\n";
    // Declarations first, for functions that call each other.
    used.sort_by_key(|text| text.contains("\n{"));
    let body = format!(".visible {}", body.trim_start().trim_start_matches(".visible "));
    for line in used.into_iter().chain([body.as_str()]).flat_map(code_lines) {
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ").replace(", ", ",");
        let line = negation::widened(line);
        for piece in line.split_inclusive(|c| !is_word(c)) {
            let word = piece.trim_end_matches(|c| !is_word(c));
            write!(text, "{}{}", rename(word, &symbols), &piece[word.len()..])?;
        }
        text.push('\n');
    }
    // Shorter registers make a module a tenth smaller. No symbol has such a name any more.
    let text = text.replace("%rd", "d").replace("%r", "r");
    Ok(Module { name: name.into(), file: file.into(), fingerprint, text })
}

/// Gives a kernel that jumps to its own start the label for that, after its declarations.
fn with_start_label(mut body: String) -> String {
    let (head, code) = body.split_once("\n{\n").unwrap_or_default();
    let declarations =
        code.split_inclusive('\n').take_while(|line| line.trim_start().starts_with('.'));
    let start = head.len() + 3 + declarations.map(str::len).sum::<usize>();
    if code.contains("bra.uni warpfold_start;") {
        body.insert_str(start, START);
    }
    body
}

/// Appends to `used` the items that `text` refers to, each after those that it refers to itself.
fn collect<'a>(
    text: &str,
    by_symbol: &HashMap<&'a str, Vec<&Item<'a>>>,
    symbols: &mut Vec<&'a str>,
    used: &mut Vec<&'a str>,
) {
    for word in
        code_lines(text).flat_map(|line| line.split(|c| !is_word(c) && !matches!(c, '.' | '%')))
    {
        if let Some((&symbol, items)) =
            by_symbol.get_key_value(word).filter(|_| !symbols.contains(&word))
        {
            symbols.push(symbol);
            for item in items {
                collect(item.text, by_symbol, symbols, used);
                used.push(item.text);
            }
        }
    }
}

/// Drops the numbers and hashes that depend on the rest of the build.
fn rename(word: &str, symbols: &[&str]) -> String {
    if let Some((_, block)) = word.strip_prefix("$L__BB").and_then(|label| label.split_once('_')) {
        return format!("$L{block}");
    }
    if word.starts_with("__local_depot") {
        return "__local_depot".into();
    }
    let (symbol, parameter) = word.rfind("_param_").map_or((word, ""), |at| word.split_at(at));
    match symbols.iter().position(|&known| known == symbol) {
        Some(0) => format!("{ENTRY}{parameter}"),
        Some(index) if !SUPPLIED.contains(&symbol) => format!("symbol{index}{parameter}"),
        _ => word.into(),
    }
}

/// Checks that each probe has its one barrier, and returns the other modules.
pub(crate) fn without_probes(mut modules: Vec<Module>) -> Result<Vec<Module>> {
    for probe in PROBES {
        let index = modules.iter().position(|module| module.name == probe);
        let module =
            modules.remove(index.with_context(|| format!("the {probe} is missing from the PTX"))?);
        // The helper holds one barrier, however often it is called.
        let copies =
            module.text.matches("bar.sync").count().max(module.text.matches("\ncall").count());
        ensure!(
            copies == 1,
            "this compiler turns the one barrier of the {probe} into {copies}, so kernels could hang"
        );
    }
    Ok(modules)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(symbol: &str, name: &str, body: &str) -> String {
        let marker =
            format!("\t// warpfold-name {name} warpfold-file a.rs\n\t// warpfold-facts 40 7");
        format!(".entry {symbol}(\n\t.param .b8 {symbol}_param_0[8]\n)\n{{\n{marker}\n{body}\n}}\n")
    }

    fn ptx(items: &[&str]) -> String {
        format!("// Generated\n{}\n{}", HEADER.join("\n"), items.concat())
    }

    #[test]
    fn a_module_holds_only_what_its_kernel_uses() {
        let table = ".global .align 4 .b8 _RTable[4] = {1};\n";
        let helper =
            ".func (.param .b32 func_retval0) _RHelper()\n{\n\tmov.b64 %rd1, _RTable;\n}\n";
        let first = entry("_RFirst", "first\n(u8)", "$L__BB9_2:\n\tcall.uni _RHelper;");
        let modules =
            split(&ptx(&[table, helper, &first, &entry("_RSecond", "second", "\tret;")])).unwrap();

        assert_eq!((modules[0].name.as_str(), modules[0].fingerprint), ("first\n(u8)", 7));
        let expected = ".global .align 4 .b8 symbol2[4] = {1};\n\
            .func (.param .b32 func_retval0) symbol1()\n{\nmov.b64 d1,symbol2;\n}\n\
            .visible .entry warpfold(\n.param .b8 warpfold_param_0[8]\n)\n.maxnreg 40\n{\n$L2:\ncall.uni symbol1;\n}\n";
        assert_eq!(modules[0].text, format!("{}\n{expected}", HEADER.join("\n")));
        assert!(!modules[1].text.contains("symbol"));
    }

    #[test]
    fn another_target_is_refused() {
        let error = split(&ptx(&[]).replace("sm_75", "sm_30")).unwrap_err();
        assert!(error.to_string().contains("sm_30"));
    }

    #[test]
    fn a_duplicated_barrier_is_refused() {
        let helper = ".func _RHelper()\n{\n\tbar.sync 0;\n}\n";
        let check = |barriers, calls| {
            let direct = entry("_RA", PROBES[0], &"\tbar.sync 0;\n".repeat(barriers));
            let indirect = entry("_RB", PROBES[1], &"\tcall.uni _RHelper;\n".repeat(calls));
            without_probes(split(&ptx(&[helper, &direct, &indirect])).unwrap()).is_ok()
        };
        assert_eq!(
            [check(1, 1), check(2, 1), check(1, 2), check(0, 1)],
            [true, false, false, false]
        );
    }
}
