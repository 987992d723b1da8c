//! HCL text into rules: the parser, expressions and normalisers.

mod address;
mod applicability;
mod blocks;
mod compile;
mod document;
mod expr;
mod file;
mod fingerprint;
pub mod lint;
mod misuse;
mod normalize;
pub mod packs;
mod paths;
mod problems;
mod reader;
mod rule;
mod syntax;
mod uses;

#[cfg(test)]
mod tests;

pub use address::{AddressPattern, Addressed, cover, module_and_type, steps as address_steps};
pub use applicability::{Resolver, may_overlap};
pub use compile::{compile, compile_sound_parts, hex};
pub use document::{Format, Unwritable};
pub use expr::{EvalError, Expr, FalsePart, Scope};
pub use file::{File, MAX_FILE_BYTES, Place};
pub use fingerprint::Fingerprints;
pub use normalize::{Normalizers, Unreadable};
pub use paths::Written;
pub use problems::{Problem, Problems, did_you_mean};
pub use reader::{Arguments, Reader};
pub use rule::*;
pub use uses::used_folders;
