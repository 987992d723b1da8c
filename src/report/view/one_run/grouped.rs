//! A run of many objects, by rule and rewrite.

use std::collections::BTreeMap;

use super::{Acts, Object};
use crate::report::terminal::counted;
use crate::report::view::item::{Rewrite, RuleName};
use crate::report::view::page::{Page, wrap};

type Objects<'a> = Vec<(&'a Object, &'a Rewrite)>;

pub(super) fn write(page: &mut Page, objects: &[&Object], place: &str) {
    let mut rules =
        BTreeMap::<(&RuleName, &Option<String>), (&Acts, BTreeMap<_, Objects<'_>>)>::new();
    for &object in objects {
        for (name, acts) in &object.rules {
            for rewrite in acts.untold() {
                let (_, groups) =
                    rules.entry((name, &acts.message)).or_insert((acts, BTreeMap::new()));
                let brief = rewrite.brief(page) + rewrite.audit_note();
                groups.entry(brief).or_default().push((object, rewrite));
            }
        }
    }
    for ((name, message), (acts, groups)) in rules {
        let lead =
            place.strip_prefix(" in").map(|place| format!("In{place}: ")).unwrap_or_default();
        page.heading(&(lead + &acts.title(name, page)));
        page.quoted_lines(0, message.as_deref().unwrap_or_default());
        for (brief, mut group) in groups {
            let shared = group.first().filter(|(_, first)| group.iter().all(|(_, it)| it == first));
            let what = shared.map_or(brief, |(_, rewrite)| rewrite.show(page));
            group.dedup_by_key(|(object, _)| std::ptr::from_ref(*object));
            let count = group.iter().map(|(object, _)| object.resource.count()).sum();
            let has_twins = group.iter().any(|(object, _)| object.resource.has_twins());
            let bound = if has_twins { "up to " } else { "" };
            page.item(0, &format!("{what}, in {bound}{}:", counted(count, "object")));
            names(page, &group).iter().for_each(|line| page.item(1, line));
        }
    }
}

/// Lines that name each object. The instances of one resource go by their keys.
fn names(page: &Page, group: &Objects<'_>) -> Vec<String> {
    let (mut resources, mut lines, mut alone) = (BTreeMap::<_, Vec<_>>::new(), vec![], vec![]);
    for (object, _) in group {
        match &object.name {
            Some(name) => resources.entry(&name.resource).or_default().push(name),
            None => lines.push(object.resource.show(page)),
        }
    }
    for (resource, mut names) in resources {
        names.sort();
        if let [only] = names[..] {
            alone.push(page.quote(&only.whole));
        } else {
            let keys = wrap(names.iter().map(|name| page.quote(&name.key)));
            lines.extend(keys.iter().map(|keys| format!("{}: {keys}", page.quote(resource))));
        }
    }
    lines.extend(wrap(alone));
    lines
}
