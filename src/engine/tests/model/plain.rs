//! Terraform without trueplan, for one object.

use super::object::{Attr, Object};
use super::provider::Provider;

/// In order of gravity, among those that an existing object can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    None,
    Update,
    Replace,
    Create,
    Delete,
}

/// A `resource` block and the options of one run.
#[derive(Clone)]
pub struct Resource {
    /// `None` deletes the object.
    pub config: Option<Object>,
    pub ignored: Option<Attr>,
    /// The engine ignores it in the CLI's place, for `through_ignore_changes`.
    pub is_unignored: bool,
    pub force_replace: bool,
    pub plain_overrides: bool,
}

#[derive(Clone)]
pub struct Plain {
    pub state: Option<Object>,
    pub provider: Provider,
}

impl Plain {
    pub fn refresh(&mut self) {
        self.state = self.state.as_ref().and_then(|state| self.provider.read(state));
    }

    /// The plan of an update in place, and the attributes that would make it a replacement.
    pub fn in_place(&self, resource: &Resource) -> Option<(Object, Vec<Attr>)> {
        let (prior, mut asked) = (self.state.as_ref()?, resource.config.clone()?);
        if let Some(attr) = resource.ignored {
            asked[attr] = prior[attr].clone();
        }
        let (mut planned, mut forced) = self.provider.plan(Some(prior), &asked);
        if let Some(attr) = resource.ignored.filter(|_| self.provider.kind.legacy) {
            planned[attr] = prior[attr].clone();
            forced.retain(|forced| *forced != attr);
        }
        Some((planned, forced))
    }

    pub fn action(&self, resource: &Resource) -> Action {
        match (&self.state, self.in_place(resource)) {
            (None, _) => Action::Create,
            (Some(_), None) => Action::Delete,
            (_, Some((_, forced))) if resource.force_replace || !forced.is_empty() => {
                Action::Replace
            }
            (Some(prior), Some((planned, _))) if planned == *prior => Action::None,
            (Some(_), Some(_)) => Action::Update,
        }
    }

    /// Applies `resource`. An object that exists is replaced only if `replace` says so.
    pub fn apply(&mut self, resource: &Resource, replace: bool) {
        if self.state.is_some() && (replace || resource.config.is_none()) {
            self.provider.delete();
            self.state = None;
        }
        let Some(config) = &resource.config else { return };
        let (planned, _) =
            self.in_place(resource).unwrap_or_else(|| self.provider.plan(None, config));
        if self.state.as_ref() != Some(&planned) {
            self.state = Some(self.provider.apply(self.state.as_ref(), config, &planned));
        }
    }
}
