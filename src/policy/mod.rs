//! HCL text into rules: the parser, expressions and normalisers.

mod rule;

pub use rule::*;

#[derive(Clone, Debug)]
pub struct Expr;
#[derive(Clone, Debug)]
pub struct Normalizers;
