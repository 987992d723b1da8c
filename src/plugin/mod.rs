//! go-plugin and the provider protocol: handshake, TLS, the child process and messages.

pub mod batched;
pub mod child;
pub mod grpc;
pub mod handshake;
pub mod messages;
mod method;
pub mod private;
mod schemas;
pub mod socket;
mod stderr;
pub mod tls;
pub mod wire;

pub use method::{Method, Protocol};
pub use schemas::Schemas;
