//! `trueplan check`.

mod support;

use support::*;

fn check(lab: &Lab, policy: &str) -> Outcome {
    lab.policy(policy).trueplan(&["check"])
}

#[test]
fn all_errors_come_at_once_and_without_colour() {
    let lab = Lab::new(Cli::Terraform, &[]);
    lab.write(".trueplan/other.hcl", "use \"asw\" { version = 1 }");
    lab.write(".trueplan/other.hcl~", "not a policy");
    let policy =
        rule("own a", "atributes = [size]") + &rule("equivalent b", "attributes = a; as = 'json'");
    check(&lab, &policy)
        .code(1)
        .says("--> .trueplan/policy.hcl:3:1")
        .says("3 | atributes = [size] | ^^^^^^^^^")
        .says("did you mean `attributes`?")
        .says("strings take double quotes")
        .says("did you mean `aws`?")
        .says("3 errors and 0 warnings in 2 files")
        .omits("\u{1b}");
}

#[test]
fn it_needs_something_to_check() {
    let lab = Lab::new(Cli::Terraform, &[]);
    lab.trueplan(&["check"]).code(1).says("there is no policy to check");
    lab.trueplan(&["check", "gone.hcl"]).code(1).says("no policy file or folder at gone.hcl");
    lab.write("a.hcl", rule("own a", "attributes = size")).write("a.test.hcl", "test \"t\" {}");
    lab.trueplan(&["check", "--strict", "a.hcl", "a.test.hcl"])
        .ok()
        .says("Types and paths were not checked");
}

#[test]
fn rules_that_conflict_or_can_never_act_are_warned_of() {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    lab.write(
        "../org/org.hcl",
        rule("protect p", "attributes = tags[\"owner\"]") + &rule("deny org", "message = \"no\""),
    );
    let organisation = lab.root.join("org");
    lab.env("TRUEPLAN_ORG_DIR", organisation);
    let waiver = |rule: &str, expires: &str| {
        format!("waive \"w\" {{\nrule = \"{rule}\"\nexpires = \"{expires}\"\nreason = \"r\"\n}}\n")
    };
    let (own, deny) =
        (rule("own a", "attributes = rule[*].port"), rule("deny mine", "message = \"no\""));
    for (policy, words) in [
        (own.clone() + &rule("reveal b", "attributes = rule"), "`reveal` wins"),
        (
            rule("fill a", "only_changed = tags; attributes = etag")
                + &rule("recompute b", "attributes = etag"),
            "`recompute` wins",
        ),
        (rule("own a", "attributes = tags"), "`protect` wins"),
        (rule("own a", "attributes = size; when = prior.size > 1 && false"), "never holds"),
        (rule("fill a", "only_changed = tags; when = action == \"create\""), "only `deny` sees"),
        (rule("fill a", "only_changed = network; attributes = network.cidr"), "never filled"),
        (
            rule("equivalent a", "attributes = a; as = \"size\"; values = [\"1g\", \"big\"]"),
            "does not parse",
        ),
        (deny.clone() + &waiver("mien", "2999-01-01"), "did you mean `mine`?"),
        (deny.clone() + &waiver("mine", "2001-01-01"), "expired on 2001-01-01"),
        (waiver("org", "2999-01-01"), "only the organisation's policy can waive it"),
    ] {
        check(&lab, &policy).ok().says(words).says("0 errors and 1 warning");
        lab.trueplan(&["check", "--strict"]).code(1);
    }
    let typo = rule("deny a", "message = \"no\"; when = contains([\"delte\"], action)");
    check(&lab, &typo).code(1).says("did you mean `delete`?");
    let sound = own
        + &rule("reveal b", "attributes = rule[*].name")
        + &deny
        + &waiver("mine", "2999-01-01");
    check(&lab, &sound).ok().says("0 errors and 0 warnings");
}

#[test]
fn an_initialised_folder_is_checked_against_real_schemas() {
    for cli in Cli::BOTH {
        let lab = Lab::new(cli, &[LOCAL, TLS]);
        let own = |resource: &str, body: &str| {
            format!("own \"a\" {{\nresource = \"{resource}\"\n{}\n}}\n", expand(body))
        };
        lab.init();
        for (policy, code, words) in [
            (
                own("local_file", "attributes = content"),
                0,
                "0 warnings in 1 file. Types and paths were checked against local 2.9.0.",
            ),
            (own("aws_instance", "attributes = anything"), 0, "0 errors and 0 warnings"),
            (own("local_fiel", "attributes = content"), 1, "did you mean `local_file`?"),
            (own("local_file", "attributes = contnet"), 1, "did you mean `content`?"),
            (
                own("local_file", "attributes = content; when = config.filenmae == \"a\""),
                1,
                "did you mean `filename`?",
            ),
            (
                own("local_file", "attributes = content; when = can(config.filenmae)"),
                0,
                "did you mean `filename`?",
            ),
            (own("tls_cert_request", "attributes = subject.common_name"), 1, "`subject[0]`"),
            (
                own("local_*", "attributes = [content, contnet]"),
                0,
                "no type that this block matches has `contnet`",
            ),
            (own("local_file", "elements = content"), 0, "it is no list, set or map"),
            (
                own("local_file", "attributes = filename").replace("own", "recompute"),
                0,
                "does not compute it",
            ),
            (
                own("local_file", "attributes = contnet").replace("own", "protect"),
                1,
                "did you mean `content`?",
            ),
        ] {
            check(&lab, &policy).code(code).says(words);
        }
    }
}
