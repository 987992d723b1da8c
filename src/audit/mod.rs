//! What trueplan tells of its work: the rewrite log, spans and messages.

pub mod log;
pub mod trace;
