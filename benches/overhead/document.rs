//! The memory that the proxy takes for a document of 5 MB, in which an owner has moved 200,000 leaves.

use crate::support::*;
use crate::usage::Usage;

const LEAVES: usize = 200_000;

struct Layout {
    name: &'static str,
    arguments: &'static str,
    /// Before, between and after the entries.
    frame: [&'static str; 3],
    /// The entry with a number, and a leaf.
    entry: fn(usize, usize) -> String,
}

const LAYOUTS: [Layout; 3] = [
    Layout {
        name: "a JSON map of strings",
        arguments: "decode = { json = [description] }; attributes = [description.all]",
        frame: [r#"{"all":{"#, ",", "}}"],
        entry: |number, leaf| format!(r#""key{number:06}":"v{leaf:09}""#),
    },
    Layout {
        name: "a JSON list of objects, with match_by",
        arguments: "decode = { json = [description] }; attributes = [description.all[*].v]; match_by = [description.all[*].n]",
        frame: [r#"{"all":["#, ",", "]}"],
        entry: |number, leaf| format!(r#"{{"n":"{number:06}","v":{leaf}}}"#),
    },
    Layout {
        name: "a YAML map of objects",
        arguments: "decode = { yaml = [description] }; attributes = [description[*].size]",
        frame: ["", "\n", "\n"],
        entry: |number, leaf| format!("app{number:06}:\n  size: {leaf}"),
    },
];

impl Layout {
    fn text(&self, leaf: impl Fn(usize) -> usize) -> String {
        let [before, between, after] = self.frame;
        let entries = Vec::from_iter((0..LEAVES).map(|number| (self.entry)(number, leaf(number))));
        [before, &entries.join(between), after].concat()
    }
}

pub fn run() {
    println!(
        "peak memory of the proxy with a document in which an owner has moved {LEAVES} leaves"
    );
    for layout in LAYOUTS {
        let lab = Lab::framework(&rule("own leaves", layout.arguments));
        // The CLI would take minutes to show how two such documents differ.
        let peak =
            |command: &[&str]| Usage::of(&lab, &[command, &["-json"]].concat()).peak_megabytes;
        let (written, live) = (layout.text(|it| it % 9000), layout.text(|it| it % 9000 + 1));
        let edited =
            |leaf: fn(usize) -> usize| layout.text(|it| if it == 7 { 2 } else { leaf(it) });
        lab.thing("a", "description = file(\"document\")").write("document", &written);
        let create = peak(&["apply", "-auto-approve"]);

        lab.cloud.edit("a", |object| object["description"] = live.into());
        // It would exit with 2 if it had a change.
        let plan = peak(&["plan", "-detailed-exitcode"]);

        lab.write("document", edited(|it| it % 9000));
        let update = peak(&["apply", "-auto-approve"]);
        assert!(lab.cloud.get("a")["description"] == edited(|it| it % 9000 + 1), "a value is lost");
        println!(
            "  {}, {:.1} MB: {create:.0} MB to create, {plan:.0} MB to plan, {update:.0} MB to apply an edit of one leaf",
            layout.name,
            written.len() as f64 / 1e6
        );
    }
}
