//! The harness of the end-to-end tests: real CLIs and real providers in a scratch folder.
//!
//! ```ignore
//! let mut lab = Lab::new(Cli::Terraform, &[LOCAL]);
//! lab.write("main.tf", "…");
//! lab.policy("equivalent \"json\" { … }");
//! lab.proxied().apply();
//! lab.var("text", "{ }");
//! assert_eq!(lab.direct().plan().summary(), ["replace local_file.a"]);
//! lab.proxied().plan().assert_empty();
//! ```

#![allow(dead_code, unused_imports, reason = "each test binary uses its own part of the harness")]

mod backends;
mod cloud;
mod lab;
mod plan;
mod process;
mod servers;
mod things;
mod tools;

pub use backends::{Backend, Requests};
pub use cloud::Cloud;
pub use lab::{Lab, Route};
pub use plan::{Change, Plan};
pub use process::{Execute, Outcome, Running, wait_until};
pub use serde_json::{Value, json};
pub use servers::{Moto, aws3, free_port, http};
pub use things::{capacity, expand, later, rule, rule_on};
pub use tools::*;
