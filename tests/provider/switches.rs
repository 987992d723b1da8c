//! What a test can ask of the provider, as a JSON object in the file `switches`.

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Switches {
    /// Behave as SDKv2: an update keeps computed values, responses set `legacy_type_system`,
    /// private keys of others are dropped, and destroys are not planned.
    pub sdk: bool,
    /// Keep no private data and refuse any, as `kubernetes_manifest` does.
    pub no_private: bool,

    /// Limits the faults below to calls about the object of this name.
    pub only: Option<String>,
    /// Print a Go panic and exit in this RPC, or at `launch`.
    pub crash_in: Option<String>,
    /// Do this RPC's work, record a call to `hanging`, and answer only after `StopProvider` or
    /// once this switch is off.
    pub hang_in: Option<String>,
    /// Fail an apply before anything changes.
    pub refuse: bool,
    /// Apply all but these attributes, then fail.
    pub reject: Vec<String>,
    /// Apply all but these attributes, and report success.
    pub ignore: Vec<String>,
    /// Attributes that the service sets of its own accord during an apply.
    pub during_apply: Map<String, Value>,
}

impl Switches {
    /// These switches, without faults that are meant for an object other than `name`.
    pub fn about(self, name: &Value) -> Self {
        match &self.only {
            Some(only) if name != only => {
                Self { sdk: self.sdk, no_private: self.no_private, ..Self::default() }
            }
            _ => self,
        }
    }

    pub fn crash_if_asked(&self, rpc: &str) {
        if self.crash_in.as_deref() == Some(rpc) {
            eprintln!("panic: the test provider was asked to crash in {rpc}\n");
            eprintln!("goroutine 1 [running]:\nmain.main()\n\tprovider.go:1");
            std::process::exit(2);
        }
    }
}
