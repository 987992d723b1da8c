//! Where Terraform and OpenTofu differ.

use std::collections::BTreeSet;
use std::env::home_dir;
use std::path::{Path, PathBuf};

use crate::os::{environment, files, links};
use crate::workspace::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Cli {
    Terraform,
    Tofu,
}

/// The installation methods that a CLI uses while no `provider_installation` block exists.
#[derive(Default)]
pub(super) struct Implied {
    pub mirrors: Vec<String>,
    /// The providers in those mirrors, which are then never fetched from a registry.
    pub mirrored: BTreeSet<String>,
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

    /// Those that are on `PATH`, shims aside.
    pub fn present() -> Vec<Self> {
        Self::BOTH
            .into_iter()
            .filter(|cli| links::real_program(cli.name().as_ref()).is_some())
            .collect()
    }

    /// Whether `address` is anywhere but in the other CLI's registry.
    pub fn is_home_to(self, address: &Address) -> bool {
        Self::BOTH.iter().all(|cli| *cli == self || cli.registry() != address.host)
    }

    /// Judges by the name of the file that `program` leads to, and failing that by its own.
    /// A version may follow the name, as in `terraform1.9.0` or `tofu_v1.8`.
    pub fn of_program(program: &Path) -> Option<Self> {
        let by_name = |path: &Path| {
            let name = path.file_name()?.to_str()?;
            let name = name.strip_prefix("open").unwrap_or(name);
            Self::BOTH.into_iter().find(|cli| {
                name.strip_prefix(cli.name()).is_some_and(|rest| {
                    let version = rest.trim_start_matches(['-', '_', '@', 'v']);
                    rest.is_empty() || version.starts_with(|c: char| c.is_ascii_digit())
                })
            })
        };
        program.canonicalize().ok().and_then(|real| by_name(&real)).or_else(|| by_name(program))
    }

    pub(super) fn main_file(self) -> Option<PathBuf> {
        let home = home_dir()?;
        let (terraformrc, tofurc) = (home.join(".terraformrc"), home.join(".tofurc"));
        Some(match (self, environment::path("XDG_CONFIG_HOME")) {
            (Self::Terraform, _) => terraformrc,
            _ if tofurc.exists() => tofurc,
            _ if terraformrc.exists() => terraformrc,
            (_, Some(xdg)) => xdg.join("opentofu/tofurc"),
            (_, None) => tofurc,
        })
    }

    /// Where further `*.tfrc` and `*.tfrc.json` files are.
    pub(super) fn folder(self) -> Option<PathBuf> {
        let usual = home_dir()?.join(".terraform.d");
        Some(match environment::path("XDG_CONFIG_HOME") {
            Some(xdg) if self == Self::Tofu && !usual.exists() => xdg.join("opentofu"),
            _ => usual,
        })
    }

    /// Only folders that exist are listed: a named mirror that is missing fails `init`.
    /// `started_in` adds its `terraform.d/plugins`.
    pub(super) fn implied(self, started_in: Option<&Path>) -> Implied {
        let mut implied = Implied::default();
        let local = started_in.map(|folder| folder.join("terraform.d"));
        for folder in local.into_iter().chain(self.data_folders()) {
            let mirror = folder.join("plugins");
            if let Some(text) = mirror.to_str().filter(|_| mirror.is_dir()) {
                implied.mirrors.push(text.into());
                implied.mirrored.extend(providers_in(&mirror));
            }
        }
        implied
    }

    fn data_folders(self) -> Vec<PathBuf> {
        let home = home_dir().unwrap_or_default();
        let xdg = environment::path("XDG_DATA_HOME");
        let mut folders = vec![home.join(".terraform.d")];
        folders.extend(xdg.iter().filter(|_| self == Self::Tofu).map(|xdg| xdg.join("opentofu")));
        if cfg!(target_os = "macos") {
            let support = "Library/Application Support/io.terraform";
            folders.extend([home.join(support), Path::new("/").join(support)]);
        } else {
            let shared =
                environment::path("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
            let own = xdg.unwrap_or_else(|| home.join(".local/share"));
            let all = [own].into_iter().chain(std::env::split_paths(&shared));
            folders.extend(all.map(|folder| folder.join("terraform")));
        }
        folders.retain(|folder| folder.is_absolute());
        folders
    }
}

/// The addresses that have a package in `mirror`, zipped or unpacked.
fn providers_in(mirror: &Path) -> impl Iterator<Item = String> {
    let inside = |folder: PathBuf| files::list(&folder).unwrap_or_default();
    let is_package = move |path: PathBuf| {
        path.extension().is_some_and(|extension| extension == "zip")
            || inside(path).iter().any(|platform| platform.is_dir())
    };
    (inside(mirror.into()).into_iter().flat_map(inside).flat_map(inside))
        .filter(move |provider| inside(provider.clone()).into_iter().any(is_package))
        .filter_map(move |path| Address::parse(path.strip_prefix(mirror).ok()?.to_str()?, "").ok())
        .map(|address| address.to_string())
}
