//! The recent accesses to each byte of some memory, against which a new one is checked for a race.

use crate::{Access, AccessKind, LANES};

const PAGE_WORDS: usize = 256;

/// The last plain write to some bytes, and two of the other accesses since. If any of those races with a later write,
/// then within a block one of these two does.
#[derive(Clone, Copy, Default)]
struct History {
    write: Option<Access>,
    others: [Option<Access>; 2],
}

impl History {
    #[inline(always)]
    fn record(&mut self, new: Access, precedes: &impl Fn(&Access) -> bool) -> Result<(), Access> {
        let mut all = self.write.iter().chain(self.others.iter().flatten());
        if let Some(&earlier) =
            all.find(|earlier| earlier.kind.conflicts_with(new.kind) && !precedes(earlier))
        {
            return Err(earlier);
        }
        if new.kind == AccessKind::Write {
            *self = Self { write: Some(new), ..Self::default() };
        } else {
            // Whatever is ordered after the new access is also after those that precede it. Of the rest, the most
            // distant is the least likely to be ordered along with it.
            let distance = |other: &Access| {
                (other.block != new.block, other.thread / LANES as u16 != new.thread / LANES as u16)
            };
            let concurrent = self.others.into_iter().flatten().filter(|other| !precedes(other));
            self.others = [Some(new), concurrent.max_by_key(distance)];
        }
        Ok(())
    }
}

/// Four bytes, which share a history until one is accessed without the others.
#[derive(Clone)]
enum Word {
    Whole(History),
    Bytes(Box<[History; 4]>),
}

/// The histories of some memory. Only the pages that are touched take room.
#[derive(Default)]
pub(crate) struct Shadow(Vec<Vec<Word>>);

impl Shadow {
    /// Notes an access to `len` bytes from `offset`, unless it races with an earlier one, which is then returned.
    pub(crate) fn record(
        &mut self,
        (offset, len): (usize, usize),
        access: Access,
        precedes: impl Fn(&Access) -> bool,
    ) -> Result<(), Access> {
        for index in offset / 4..(offset + len).div_ceil(4) {
            let bytes = offset.saturating_sub(4 * index)..(offset + len - 4 * index).min(4);
            let word = self.word(index);
            if let Word::Whole(history) = word
                && bytes.len() < 4
            {
                *word = Word::Bytes(Box::new([*history; 4]));
            }
            match word {
                Word::Whole(history) => history.record(access, &precedes)?,
                Word::Bytes(histories) => {
                    histories[bytes]
                        .iter_mut()
                        .try_for_each(|history| history.record(access, &precedes))?;
                }
            }
        }
        Ok(())
    }

    fn word(&mut self, index: usize) -> &mut Word {
        if self.0.len() <= index / PAGE_WORDS {
            self.0.resize(index / PAGE_WORDS + 1, Vec::new());
        }
        let page = &mut self.0[index / PAGE_WORDS];
        if page.is_empty() {
            page.resize(PAGE_WORDS, Word::Whole(History::default()));
        }
        &mut page[index % PAGE_WORDS]
    }
}
