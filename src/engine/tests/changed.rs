//! What `changed()` takes for a real difference.

use super::shorthand::{object, schema};
use super::policy;
use crate::engine::walk::comparison::Comparison;
use crate::engine::walk::site::{Compared, Site};

#[test]
fn between_prior_and_the_plan() {
    let (yes, no, unknown) = (Some(true), Some(false), None);
    let cases = [
        // The path, prior, config and planned, then the verdict for the framework and for the legacy SDK.
        ("size", "size: 1", "size: 2", "size: 2", [yes, yes]),
        ("size", "", "size: 0", "size: 0", [yes, yes]),
        ("name", "", "name: \"\"", "name: \"\"", [yes, no]),
        ("size", "size: 1", "", "size: ?", [no, no]),
        ("size", "size: 1", "size: ?", "size: ?", [unknown, unknown]),
        ("size", "size: 1", "size: 2", "size: ?", [yes, yes]),
        ("token", "", "token: a", "", [no, no]),
        ("tags", "tags: {a: p}", "tags: {a: p, b: \"\"}", "tags: {a: p, b: \"\"}", [yes, yes]),
        ("tags.a", "tags: {a: p}", "tags: {a: p, b: q}", "tags: {a: p, b: q}", [no, no]),
        ("tags.a", "tags: {a: p}", "tags: ?", "tags: ?", [unknown, unknown]),
        ("groups", "groups: [a, b]", "groups: [b, a]", "groups: [b, a]", [no, no]),
        ("groups", "groups: [a]", "groups: [?]", "groups: [?]", [unknown, unknown]),
        ("hosts", "hosts: [a, b]", "hosts: [b, a]", "hosts: [b, a]", [yes, yes]),
        ("rule", "", "rule: [{}]", "rule: [{}]", [yes, yes]),
        ("rule[*].port", "rule: [{name: a}]", "", "", [no, no]),
        ("manifest.a.b", "manifest: {a: 1}", "manifest: {a: {b: 1}}", "manifest: {a: {b: 1}}", [yes, yes]),
    ];
    let schema = schema();
    for (path, prior, config, planned, verdicts) in cases {
        let policy = policy(&format!("own \"o\" {{\nresource = \"thing\"\nattributes = [{path}]\n}}"));
        let (rule, [prior, config, planned]) = (&policy.rules[0], [prior, config, planned].map(object));
        let changed = |legacy| {
            let root = Site::root(&schema, &config, &prior, &planned);
            Comparison { root, compared: Compared::Planned, legacy }.changed(rule, &Vec::from_iter(rule.paths().cloned()))
        };
        assert_eq!([false, true].map(changed), verdicts, "{path} from {prior:?} to {planned:?}");
    }
}
