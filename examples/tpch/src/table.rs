//! The columns of `lineitem` that the queries read.

use anyhow::{Context, Result};
use npyz::WriterBuilder;
use rayon::prelude::*;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use tpchgen::distribution::Distributions;
use tpchgen::generators::{LineItem, LineItemGenerator};
use tpchgen::text::TextPool;
use warpfold::{Backend, Buffer, Queue};

/// The dictionaries of the two columns of letters.
pub const FLAGS: [&str; 3] = ["A", "N", "R"];
pub const STATUSES: [&str; 2] = ["F", "O"];

/// The table is generated in so many parts, which are the most ranks that can share it.
pub const PARTS: usize = 64;

fn code(dictionary: &[&str], word: &str) -> u8 {
    dictionary.iter().position(|known| *known == word).expect("TPC-H has no others") as u8
}

/// Declares the table on the host and on the device, from each column's name, type and value in a row.
macro_rules! columns {
    ($row:ident: $($(#[$doc:meta])* $name:ident: $ty:ty = $value:expr,)*) => {
        #[derive(Default)]
        pub struct HostTable {
            $($(#[$doc])* pub $name: Vec<$ty>,)*
        }

        pub struct Table<B> {
            $($(#[$doc])* pub $name: Buffer<B, $ty>,)*
        }

        impl HostTable {
            fn push(&mut self, $row: LineItem<'_>) {
                $(self.$name.push($value as $ty);)*
            }

            fn append(mut self, other: Self) -> Self {
                $(self.$name.extend(other.$name);)*
                self
            }

            pub fn upload<B: Backend>(&self, queue: &Queue<B>) -> Result<Table<B>> {
                Ok(Table { $($name: queue.upload(&self.$name)?,)* })
            }

            /// Writes each column to a NumPy file in a new `folder`.
            pub fn save(&self, folder: &Path) -> Result<()> {
                fs::create_dir(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
                $(save(&folder.join(concat!(stringify!($name), ".npy")), &self.$name)?;)*
                Ok(())
            }
        }
    };
}

columns! { row:
    order: i32 = row.l_orderkey,
    part: i32 = row.l_partkey,
    quantity: u8 = row.l_quantity,
    /// In cents.
    price: i32 = row.l_extendedprice.0,
    /// In percent.
    discount: u8 = row.l_discount.0,
    /// In percent.
    tax: u8 = row.l_tax.0,
    flag: u8 = code(&FLAGS, row.l_returnflag),
    status: u8 = code(&STATUSES, row.l_linestatus),
    /// In days from 1970.
    shipped: i16 = row.l_shipdate.to_unix_epoch(),
}

fn save<T: npyz::AutoSerialize + Copy>(path: &Path, items: &[T]) -> Result<()> {
    let options = npyz::WriteOptions::<T>::new().default_dtype().shape(&[items.len() as u64]);
    let mut writer = options.writer(BufWriter::new(File::create_new(path)?)).begin_nd()?;
    writer.extend(items.iter().copied())?;
    Ok(writer.finish()?)
}

impl HostTable {
    /// The rows of one of so many `ranks`.
    pub fn generate(scale: f64, rank: usize, ranks: usize) -> Self {
        // No query reads the comments, and the usual pool of text for them takes seconds to make.
        let distributions = Distributions::static_default();
        let text = TextPool::new(1 << 16, distributions);
        let part = |part| {
            let mut table = Self::default();
            let rows = LineItemGenerator::new_with_distributions_and_text_pool(
                scale,
                part as i32 + 1,
                PARTS as i32,
                distributions,
                &text,
            );
            rows.into_iter().for_each(|row| table.push(row));
            table
        };
        (PARTS * rank / ranks..PARTS * (rank + 1) / ranks)
            .into_par_iter()
            .map(part)
            .reduce(Self::default, Self::append)
    }

    pub fn rows(&self) -> usize {
        self.order.len()
    }
}
