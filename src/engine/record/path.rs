//! The paths that the record follows, one by one: those of `own`, `on_removal` and `always`.

use super::{Digester, Salt};
use crate::engine::selection::Rules;
use crate::engine::walk::site::{Compared, Shape, Site, Walk};
use crate::policy::{Decode, Kind, Own, Rule, may_overlap};
use crate::value::{Block, Pattern, Progress, Selector, Step, Text, Value};

/// One path of one rule.
pub struct OwnedPath<'p> {
    pub rule: &'p Rule,
    /// All of the rule's `attributes`. Elements may differ there and still pair.
    pub attributes: &'p [Pattern],
    pub pattern: Pattern,
    /// From `elements` rather than `attributes`.
    pub elements: bool,
    /// From `decode`: it is about the text of a document, and not about what that holds.
    pub is_text: bool,
    /// False under `on_edit = "keep"`, which needs no record.
    pub heeds_edits: bool,
}

impl<'p> OwnedPath<'p> {
    pub fn all(rule: &'p Rule, own: &'p Own) -> impl Iterator<Item = Self> {
        let attributes = own.attributes.iter().map(|pattern| (pattern, false));
        attributes.chain(own.elements.iter().map(|pattern| (pattern, true))).map(
            move |(pattern, elements)| {
                // Every entry of a collection is the collection.
                let mut pattern = pattern.clone();
                if pattern.0.len() > 1 {
                    pattern.0.pop_if(|last| *last == Selector::Each);
                }
                Self {
                    rule,
                    attributes: &own.attributes,
                    pattern,
                    elements,
                    is_text: false,
                    heeds_edits: elements || !own.keep_on_edit,
                }
            },
        )
    }

    pub fn of(rules: &Rules<'p>) -> impl Iterator<Item = Self> {
        rules.owners().flat_map(|(rule, own)| Self::all(rule, own))
    }

    /// The paths that must tell edits from drift, or what was removed from what was never set.
    pub fn recorded(rules: &Rules<'p>) -> impl Iterator<Item = Self> {
        Self::of(rules)
            .filter(|path| path.heeds_edits)
            .chain(rules.owners().flat_map(|(rule, own)| Self::texts(rule, own)))
            .chain(rules.rules.iter().flat_map(|rule| Self::revealed(rule)))
    }

    /// The documents in which `rule` owns something. Two texts may differ and read alike.
    pub fn texts(rule: &'p Rule, own: &'p Own) -> impl Iterator<Item = Self> {
        let text = |decode: &'p Decode| {
            let is_inside = |it: &Self| may_overlap(&decode.path, &it.pattern);
            let inside = Self::all(rule, own).find(is_inside)?;
            Some(Self {
                pattern: decode.path.clone(),
                elements: false,
                is_text: true,
                heeds_edits: true,
                ..inside
            })
        };
        rule.decode.iter().filter_map(text)
    }

    /// The paths of a `reveal` that the record follows.
    pub fn revealed(rule: &'p Rule) -> impl Iterator<Item = Self> + use<'p> {
        let attributes = match &rule.kind {
            Kind::Reveal(reveal) if reveal.is_recorded() => &reveal.attributes[..],
            _ => &[],
        };
        let path = move |pattern| Self {
            rule,
            attributes,
            pattern,
            elements: false,
            is_text: false,
            heeds_edits: true,
        };
        attributes.iter().cloned().map(path)
    }

    /// Whether `config` has an unknown on this path, or in what identifies an element on the way.
    pub fn is_unknown_in(&self, schema: &Block, config: &Value) -> bool {
        let tree = || Digester::new(&Salt::default(), self).of(schema, config);
        config.has_unknown() && tree().is_some_and(|tree| tree.has_unknown())
    }

    /// Whether it leads into the top-level attribute `name`.
    pub fn reaches(&self, name: &Text) -> bool {
        self.pattern.progress([&Step::Attribute(name.clone())]).is_live()
    }

    /// What the record files this path under. It leaves out the label, so a rule can be renamed.
    pub fn name(&self) -> String {
        let attribute = self.pattern.0.first();
        let keys: Vec<String> = (self.rule.match_by.iter())
            .filter(|key| {
                key.collection.0.first() == attribute
                    || key.collection.is_wild()
                    || self.pattern.is_wild()
            })
            .map(|key| format!(" by {}[*].{}", key.collection, key.identity))
            .collect();
        let documents = self.decode().iter().filter(|it| may_overlap(&it.path, &self.pattern));
        let documents = documents.map(|it| format!(" with {} at {}", it.format.name(), it.path));
        let what = match self.rule.kind {
            Kind::Reveal(_) => "revealed ",
            _ if self.is_text => "text of ",
            _ if self.elements => "elements of ",
            _ => "",
        };
        format!("{what}{}{}{}", self.pattern, keys.concat(), String::from_iter(documents))
    }

    pub fn walk(&self, compared: Compared) -> Walk<'_> {
        let by_content = if self.elements { std::slice::from_ref(&self.pattern) } else { &[] };
        let walk = Walk::new(compared, &self.rule.match_by, self.attributes);
        Walk { by_content, decode: self.decode(), ..walk }
    }

    fn decode(&self) -> &'p [Decode] {
        if self.is_text { &[] } else { &self.rule.decode }
    }

    /// Whether the path is about `entry` itself, and not about something inside it. `above` and
    /// `here` are its progress at the collection and at the entry.
    pub fn names_entry(
        &self,
        walk: &Walk<'_>,
        entry: &Site<'_>,
        [above, here]: [Progress; 2],
    ) -> bool {
        let picked = here.exact && matches!(walk.shape(entry), Shape::Leaf | Shape::Object);
        if self.elements { above.exact || picked } else { here.inside }
    }
}
