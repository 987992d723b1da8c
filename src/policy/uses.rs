//! What a `use` block takes from a pack, or from a folder of shared rules.

use std::collections::BTreeSet;

use super::packs::Pack;
use super::{
    Addressed, Expr, File, Kind, Layer, Mode, Origin, Place, Problem, Problems, Reader, Rule,
    Source, did_you_mean,
};
use crate::os::files::short_digest;

pub struct Use {
    pub origin: Origin,
    /// `None` for a folder.
    pub pack: Option<&'static Pack>,
    pub except: Vec<(String, Place)>,
    pub include: Vec<(String, Place)>,
    pub addresses: Vec<Addressed>,
    pub when: Option<Expr>,
    pub mode: Mode,
}

pub(super) fn is_folder(label: &str) -> bool {
    label.starts_with(['.', '/'])
}

/// The label of each `use` of a folder in `source`, with the block's place.
pub fn used_folders(source: &Source) -> Vec<(String, Place)> {
    let mut found = Vec::new();
    Reader::each_block(
        &File::new(&source.name, &source.text),
        &mut Problems::default(),
        |reader, block| {
            let label =
                reader.label(block).filter(|label| block.has_ident("use") && is_folder(label));
            found.extend(label.map(|label| (label, reader.heading(block))));
        },
    );
    found
}

fn labels(list: &[(String, Place)]) -> BTreeSet<&str> {
    list.iter().map(|(label, _)| label.as_str()).collect()
}

impl Use {
    /// Such as "the pack `aws`".
    pub fn title(&self) -> String {
        format!(
            "the {} `{}`",
            if self.pack.is_some() { "pack" } else { "folder" },
            self.origin.label
        )
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        self.pack.map(|it| it.version) == other.pack.map(|it| it.version)
            && labels(&self.except) == labels(&other.except)
            && labels(&self.include) == labels(&other.include)
            && (self.mode, self.narrowing()) == (other.mode, other.narrowing())
    }

    /// `address` and `when`, as written.
    fn narrowing(&self) -> (BTreeSet<&str>, Option<&str>) {
        let addresses = self.addresses.iter().map(|given| given.pattern.text()).collect();
        (addresses, self.when.as_ref().map(|when| when.place().text()))
    }

    fn narrowed(&self, mut rule: Rule) -> Rule {
        // A whole plan is no object, and a condition that cannot be asked must not lift a refusal.
        let can_ask =
            |when: &&Expr| !matches!(rule.kind, Kind::DenyPlan(_)) || when.sees().next().is_none();
        rule.when = match (self.when.as_ref().filter(can_ask), &rule.when) {
            (Some(ours), Some(its)) => Some(ours.and(its)),
            (ours, its) => ours.or(its.as_ref()).cloned(),
        };
        let takes_address = match rule.kind {
            Kind::Deny(_) => self.pack.is_none() && self.origin.layer == Layer::Project,
            Kind::DenyPlan(_) => false,
            _ => true,
        };
        match rule.addresses.as_mut_slice() {
            _ if !takes_address => {}
            [] => rule.addresses = self.addresses.clone(),
            own => own.iter_mut().for_each(|given| given.within = self.addresses.clone()),
        }
        if self.mode == Mode::Audit {
            rule.mode = Mode::Audit;
        }
        rule.origin.pack = Some(self.origin.label.clone());
        rule.origin.digest = short_digest(
            &serde_json::to_vec(&(&rule.origin.digest, self.narrowing())).unwrap_or_default(),
        );
        rule
    }

    /// Picks from the rules that are on by default, and from those that are off.
    pub fn select(
        &self,
        [default, optional]: [Vec<Rule>; 2],
        problems: &mut Problems,
    ) -> Vec<Rule> {
        let (except, include) = (labels(&self.except), labels(&self.include));
        let known = || default.iter().chain(&optional).map(|rule| rule.origin.label.as_str());
        for (label, place) in self.except.iter().chain(&self.include) {
            if !known().any(|known| known == label) {
                let message = format!("{} has no rule `{label}`", self.title());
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
        on.chain(included).map(|rule| self.narrowed(rule)).collect()
    }

    /// An error for each label in a project's `except` that the organisation enforces all the same.
    pub fn futile_exceptions(&self, rules: &[Rule]) -> Vec<Problem> {
        let futile = |(label, place): &(String, Place)| {
            let is_binding = |rule: &&Rule| {
                rule.origin.label == *label
                    && rule.origin.layer > self.origin.layer
                    && rule.mode == Mode::Enforce
            };
            rules.iter().find(is_binding)?;
            let message =
                format!("`{label}` is the organisation's rule, which a project cannot leave out");
            Some(
                Problem::error(place, message).hint(
                    "take it out of `except`, or ask whoever keeps the organisation's policy",
                ),
            )
        };
        self.except.iter().filter_map(futile).collect()
    }
}
