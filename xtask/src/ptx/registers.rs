//! Reuses the names of short-lived registers in the shipped PTX.
//!
//! LLVM gives each value a new number, so no two lines are alike. With names reused, unrolled code repeats word for word, and the
//! package compresses to three fifths. ptxas allocates registers itself, and for most kernels makes the very same machine code.

use std::collections::{BTreeSet, HashMap};

/// Where a register is named in a function.
struct Life {
    block: usize,
    last_line: usize,
    /// Whether one basic block has all of it, from a line that surely sets it.
    is_short: bool,
}

/// The same module, with fewer names.
pub fn reused(ptx: &str) -> String {
    let lines = Vec::from_iter(ptx.split_inclusive('\n'));
    let begins_function = |line: &str| line.contains(".func ") || line.contains(".entry ");
    lines.chunk_by(|_, line| !begins_function(line)).map(function).collect()
}

/// The words of a line, and what stands between them.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$%.".contains(byte);
    let words = line.as_bytes().chunk_by(move |a, b| is_word(a) == is_word(b));
    words.map(|word| str::from_utf8(word).expect("words begin and end at ASCII"))
}

/// What the name of a register has before its number.
fn class(word: &str) -> Option<&str> {
    let class = word.trim_end_matches(|c: char| c.is_ascii_digit());
    (class != word && ["%p", "rs", "r", "d"].contains(&class)).then_some(class)
}

/// Whether `line` always sets a `register` that it names, and does not read it.
fn sets(line: &str, register: &str) -> bool {
    // A hole has two instructions on its line.
    if let Some((first, second)) = line.split_once("; mov").filter(|_| line.contains("/*hole")) {
        return sets(first, register) || sets(second.split(';').next().unwrap_or(""), register);
    }
    let Some((opcode, operands)) = line.split_once(' ') else { return false };
    let results = operands.split(if operands.starts_with('{') { '}' } else { ',' }).next();
    let only_reads = ["@", "{", "bar", "br", "call"].iter().any(|start| opcode.starts_with(start));
    !only_reads
        && !operands.starts_with('[')
        && results.is_some_and(|results| words(results).any(|word| word == register))
        && words(line).filter(|&word| word == register).count() == 1
}

fn function(lines: &[&str]) -> String {
    let (mut lives, mut block) = (HashMap::new(), 0);
    for (last_line, line) in lines.iter().enumerate() {
        for register in words(line).filter(|word| class(word).is_some()) {
            let born = || Life { block, last_line, is_short: sets(line, register) };
            let life = lives.entry(register).or_insert_with(born);
            (life.last_line, life.is_short) = (last_line, life.is_short && life.block == block);
        }
        block += usize::from([":", "bra", "brx"].iter().any(|end| line.contains(end)));
    }

    // For each class, how many numbers it has given out and which of those are free again.
    let mut classes = HashMap::<_, (usize, BTreeSet<usize>)>::new();
    let (mut numbers, mut text) = (HashMap::new(), String::new());
    for (index, line) in lines.iter().enumerate() {
        let mut ended = Vec::new();
        for word in words(line) {
            let Some(class) = class(word) else {
                text += word;
                continue;
            };
            let (life, (given, free)) = (&lives[word], classes.entry(class).or_default());
            let number = *numbers.entry(word).or_insert_with(|| {
                let reused = if life.is_short { free.pop_first() } else { None };
                reused.unwrap_or_else(|| std::mem::replace(given, *given + 1))
            });
            if life.is_short && life.last_line == index {
                ended.push((class, number));
            }
            text += &format!("{class}{number}");
        }
        for (class, number) in ended {
            classes.entry(class).or_default().1.insert(number);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_value_that_dies_in_its_block_gives_up_its_name() {
        let loop_with = |[a, b, c, sum, kept]: [u8; 5]| {
            format!(
                "$L1:\nmov.b32 r{a},1;\nadd.s32 r{sum},r{sum},r{a};\nmov.b32 r{b},2;\n@%p0 mov.b32 r{kept},r{b};\n\
                 mov.b32 r{c},r{kept};\nbra.uni $L1;\nst.shared.u32 [r{c}],0;\n"
            )
        };
        assert_eq!(super::reused(&loop_with([5, 6, 7, 8, 9])), loop_with([0, 0, 3, 1, 2]));
    }
}
