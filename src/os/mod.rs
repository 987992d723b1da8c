//! Files, links, streams, signals, the clock, the environment and the parent process.

pub mod atomic;
pub mod clock;
pub mod environment;
pub mod files;
pub mod links;
pub mod memory;
pub mod own_folder;
pub mod parent;
pub mod signals;
pub mod streams;
