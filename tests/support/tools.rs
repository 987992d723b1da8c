//! Where the programs and providers under test are.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub const TRUEPLAN: &str = env!("CARGO_BIN_EXE_trueplan");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Terraform,
    Tofu,
}

impl Cli {
    pub const BOTH: [Self; 2] = [Self::Terraform, Self::Tofu];

    pub fn name(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::Tofu => "tofu",
        }
    }

    /// The host of a provider address that names none.
    pub fn registry(self) -> &'static str {
        match self {
            Self::Terraform => "registry.terraform.io",
            Self::Tofu => "registry.opentofu.org",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Provider {
    pub namespace: &'static str,
    pub name: &'static str,
    pub version: &'static str,
    pub(super) origin: Origin,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    /// This part of `scripts/setup`.
    Setup(&'static str),
    /// The test provider, playing this role.
    Played(&'static str),
}

pub const LOCAL: Provider = real("local", "2.9.0", "local");
pub const NULL: Provider = real("null", "3.3.0", "null");
pub const RANDOM: Provider = real("random", "3.9.0", "random");
pub const TIME: Provider = real("time", "0.14.0", "time");
pub const TLS: Provider = real("tls", "4.3.0", "tls");
pub const AWS3: Provider = real("aws", "3.74.1", "aws3");
/// Too large for the default set-up: needs `scripts/setup aws6`.
pub const AWS6: Provider = real("aws", "6.46.0", "aws6");
pub const AZURERM: Provider = real("azurerm", "4.74.0", "azurerm");
pub const GOOGLE: Provider = real("google", "7.33.0", "google");
pub const HELM: Provider = real("helm", "3.1.2", "helm");
/// A release's `metadata` is a list of one here, and an object from version 3.
pub const HELM2: Provider = real("helm", "2.12.1", "helm2");
pub const KUBERNETES: Provider = real("kubernetes", "3.1.0", "kubernetes");
pub const VAULT: Provider = real("vault", "5.9.0", "vault");

/// `test_thing` and its kin, over protocol 6.
pub const TEST: Provider = played("trueplan", "test", "6.0.0", "test6");
/// The same over protocol 5, which has no nested attributes.
pub const TEST5: Provider = played("trueplan", "test", "5.0.0", "test5");
/// `ec_deployment` with a list of `topology` blocks.
pub const ELASTIC_BLOCKS: Provider = played("elastic", "ec", "0.5.1", "elastic-blocks");
/// `ec_deployment` with a nested attribute for each tier.
pub const ELASTIC_TIERS: Provider = played("elastic", "ec", "0.12.0", "elastic-tiers");
pub const COCKROACH: Provider = played("cockroachdb", "cockroach", "1.15.0", "cockroach");
/// `google_compute_instance_group_manager` with `update_strategy`.
pub const GOOGLE1: Provider = played("hashicorp", "google", "1.20.0", "google1");

const fn real(name: &'static str, version: &'static str, part: &'static str) -> Provider {
    Provider { namespace: "hashicorp", name, version, origin: Origin::Setup(part) }
}

const fn played(
    namespace: &'static str,
    name: &'static str,
    version: &'static str,
    role: &'static str,
) -> Provider {
    Provider { namespace, name, version, origin: Origin::Played(role) }
}

impl Provider {
    /// The folder of its package, relative to a mirror or to `.terraform/providers`.
    pub fn package(&self, cli: Cli) -> PathBuf {
        let os = env::consts::OS.replace("macos", "darwin");
        let arch = env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
        [cli.registry(), self.namespace, self.name, self.version, &format!("{os}_{arch}")]
            .iter()
            .collect()
    }
}

/// The folder that `scripts/setup` fills.
pub fn tools() -> PathBuf {
    let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    path("TRUEPLAN_TOOLS").unwrap_or_else(|| {
        path("XDG_CACHE_HOME")
            .unwrap_or_else(|| path("HOME").expect("HOME is not set").join(".cache"))
            .join("trueplan-tools")
    })
}

/// A program that `scripts/setup` installs: `terraform`, `tofu`, `terragrunt`, `minisign`,
/// `terraform0.13`, `terraform1.3`, `jaeger-all-in-one` or `moto_server`.
pub fn tool(name: &str) -> PathBuf {
    let path = tools().join("bin").join(name);
    assert!(path.exists(), "{} is missing: run scripts/setup", path.display());
    path
}

/// The test provider's binary. `cargo test --test NAME` builds no examples, so this may have to.
pub fn test_provider() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let profile = Path::new(TRUEPLAN).parent().unwrap();
        let binary = profile.join("examples/test-provider");
        let modified = |path: &Path| fs::metadata(path).and_then(|found| found.modified()).ok();
        let mut sources = fs::read_dir(Path::new(REPOSITORY).join("tests/provider")).unwrap();
        if sources.any(|source| modified(&source.unwrap().path()) > modified(&binary)) {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(["build", "--example", "test-provider"]).current_dir(REPOSITORY);
            cargo.args(profile.ends_with("release").then_some("--release"));
            // Build scripts that watch what cargo sets for a test would otherwise run again.
            for (name, _) in env::vars() {
                if ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|p| name.starts_with(p))
                {
                    cargo.env_remove(name);
                }
            }
            let built = cargo.output().unwrap();
            assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        }
        binary
    });
    &BINARY
}
