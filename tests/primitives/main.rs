//! What every primitive promises, checked for all of them from one table.

mod frame;
#[cfg(feature = "cust")]
mod gpu;
mod promises;
mod table;
