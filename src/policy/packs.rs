//! The rule packs that are built in, and what a `use` block takes from one.

use std::collections::BTreeSet;

use super::{Origin, Place, Problem, Problems, Rule, did_you_mean};

/// One released version of a pack.
#[derive(Debug)]
pub struct Pack {
    pub name: &'static str,
    pub version: u32,
    /// The rules that are on unless `except` names them.
    pub default: &'static str,
    /// The rules that are off unless `include` names them.
    pub optional: &'static str,
}

macro_rules! pack {
    ($name:literal, $version:literal) => {
        Pack {
            name: $name,
            version: $version,
            default: include_str!(concat!(
                "../../policies/",
                $name,
                "/v",
                $version,
                "/default.hcl"
            )),
            optional: include_str!(concat!(
                "../../policies/",
                $name,
                "/v",
                $version,
                "/optional.hcl"
            )),
        }
    };
}

/// The versions of one pack go from oldest to newest.
pub static ALL: &[Pack] = &[
    pack!("aws", 1),
    pack!("azurerm", 1),
    pack!("cockroach", 1),
    pack!("elastic", 1),
    pack!("google", 1),
    pack!("kubernetes", 1),
];

/// A `use` block.
pub struct Use {
    pub origin: Origin,
    pub pack: &'static Pack,
    pub except: Vec<(String, Place)>,
    pub include: Vec<(String, Place)>,
}

fn labels(list: &[(String, Place)]) -> BTreeSet<&str> {
    list.iter().map(|(label, _)| label.as_str()).collect()
}

impl Use {
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.pack.version == other.pack.version
            && labels(&self.except) == labels(&other.except)
            && labels(&self.include) == labels(&other.include)
    }

    /// Picks from the pack's two lists of rules.
    pub fn select(
        &self,
        default: Vec<Rule>,
        optional: Vec<Rule>,
        problems: &mut Problems,
    ) -> Vec<Rule> {
        let (except, include) = (labels(&self.except), labels(&self.include));
        let known = || default.iter().chain(&optional).map(|rule| rule.origin.label.as_str());
        for (label, place) in self.except.iter().chain(&self.include) {
            if !known().any(|known| known == label) {
                let message = format!("the pack `{}` has no rule `{label}`", self.pack.name);
                problems.push(Problem::error(place, message).hint_if(did_you_mean(label, known())));
            }
        }
        for (label, place) in self.include.iter().filter(|(label, _)| except.contains(&**label)) {
            problems.push(Problem::error(
                place,
                format!("`{label}` is in both `include` and `except`"),
            ));
        }
        let included = optional.into_iter().filter(|rule| include.contains(&*rule.origin.label));
        let on = default.into_iter().filter(|rule| !except.contains(&*rule.origin.label));
        on.chain(included).collect()
    }
}
