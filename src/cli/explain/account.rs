//! The proxies' explanations, made into one account of the whole plan.

use std::collections::HashMap;

use crate::authoring::explanation::{CREATED_ANEW, Explanation};
use crate::authoring::suggest::plan::{Object, Plan, REPLACED, UNSEEN, UPDATED};
use crate::policy::Rule;
use crate::value::Text;

#[derive(Default)]
pub struct Account {
    pub objects: Vec<Explanation>,
    /// For each stored address, the places in `objects` of what may be about it.
    by_address: HashMap<Text, Vec<usize>>,
}

impl Account {
    /// Says once what twins share, and joins the two halves of a replacement.
    pub fn new(notes: Vec<Explanation>) -> Self {
        let mut account = Self::default();
        for note in notes {
            let known = note.object.addresses.first().map(|it| account.about(it));
            let known = known.unwrap_or_default();
            let is_second = note.fate.as_deref() == Some(CREATED_ANEW);
            match known.first().and_then(|at| account.objects.get_mut(*at)) {
                Some(first) if is_second => {
                    if !first.fate.as_ref().is_some_and(|fate| fate.starts_with(REPLACED)) {
                        first.fate = Some(REPLACED.into());
                    }
                    note.remarks.into_iter().for_each(|remark| first.remark(remark));
                }
                _ => {
                    if !known.iter().any(|at| account.objects.get(*at) == Some(&note)) {
                        account.add(note);
                    }
                }
            }
        }
        account
    }

    /// Adds what `plan` does that no proxy has seen.
    pub fn complete(&mut self, plan: &Plan) {
        let nameless = self.objects.iter().filter(|it| it.object.addresses.is_empty());
        let nameless = nameless.filter(|it| !it.differences.is_empty());
        let nameless = Vec::from_iter(nameless.map(|it| it.object.resource_type.clone()));
        for (_, object) in plan.objects() {
            let unseen = (!nameless.contains(&object.type_name)).then_some(UNSEEN);
            let reason = object.forced().or(unseen.filter(|_| object.beyond_rules().is_none()));
            self.add_change(object, reason);
        }
        for (address, fate) in plan.other_changes() {
            self.add(Explanation::bare(address, "", Some(fate)));
        }
    }

    fn add_change(&mut self, object: &Object, reason: Option<&str>) {
        let (stored, fate) = (object.stored_at(), object.fate());
        let mut known = self.about(stored);
        if known.is_empty() {
            known.push(self.add(Explanation::bare(stored, &object.type_name, None)));
        }
        // Terraform can make a replacement of what a provider took for less.
        let is_open = |note: &Explanation| match note.fate.as_deref() {
            Some(UPDATED | REPLACED) => object.forced().is_some(),
            fate => fate.is_none(),
        };
        let is_own = |note: &Explanation| note.object.addresses.len() == 1 && is_open(note);
        let own = known.iter().copied().find(|at| self.objects.get(*at).is_some_and(is_own));
        let mut fates = known.iter().filter_map(|at| self.objects.get(*at)?.fate.as_ref());
        let is_told = own.is_none() && fates.any(|told| told.starts_with(fate));
        if object.changes() && !is_told {
            let at =
                own.unwrap_or_else(|| self.add(Explanation::bare(stored, &object.type_name, None)));
            if let Some(note) = self.objects.get_mut(at) {
                note.fate = Some(fate.into());
                note.remarks.splice(..0, reason.map(String::from));
            }
        }
        let Some(note) = known.first().and_then(|at| self.objects.get_mut(*at)) else { return };
        if object.is_imported() {
            note.remark("It is imported.".into());
        }
        if stored != object.address {
            note.moves_to.push(object.address.clone());
            note.remark(format!(
                "It moves to {}. Until that is applied, a rule's `address` must cover {stored}.",
                object.address
            ));
        }
    }

    /// Names each rule that `--skip` has lifted, on the objects of its types that have a difference.
    pub fn name_skipped(&mut self, skipped: &[Rule]) {
        for note in self.objects.iter_mut().filter(|note| !note.differences.is_empty()) {
            for rule in skipped {
                if rule.names(&note.object.resource_type) && rule.covers(&note.object.addresses) {
                    note.skip(rule);
                }
            }
        }
    }

    fn about(&self, address: &str) -> Vec<usize> {
        self.by_address.get(address).cloned().unwrap_or_default()
    }

    fn add(&mut self, note: Explanation) -> usize {
        let at = self.objects.len();
        for address in &note.object.addresses {
            self.by_address.entry(address.clone()).or_default().push(at);
        }
        self.objects.push(note);
        at
    }
}
