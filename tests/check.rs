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
fn files_that_are_passed_over_are_warned_of() {
    let mut lab = Lab::new(Cli::Terraform, &[]);
    lab.write(".trueplan/aws/keep.hcl", rule("deny keep", "message = \"no\""));
    lab.trueplan(&["check"]).code(1).says(".trueplan: aws/.").says("no policy to check");
    check(&lab, &capacity()).ok().says(".trueplan: aws/.").says("0 errors and 1 warning");
    lab.trueplan(&["check", "--strict"]).code(1);
    lab.trueplan(&["check", "--strict", ".trueplan", ".trueplan/aws"]).ok();

    lab.organisation(&rule("deny org", "message = \"no\"")).write("../org/more.tf", "");
    lab.trueplan(&["check", ".trueplan/aws"]).ok().says("org: more.tf.").says("1 warning");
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
        (
            rule("own a", "attributes = rule[*].port; on_edit = \"keep\"")
                + &rule("reveal b", "attributes = rule"),
            "`reveal` wins",
        ),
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

#[test]
fn a_deny_of_replace_is_told_that_it_misses_a_tainted_object() {
    let lab = Lab::new(Cli::Terraform, &[]);
    let deny = |label: &str, when: &str| {
        rule(&format!("deny {label}"), &format!("message = \"no\"; when = {when}"))
    };
    let replace = deny("a", r#"action == "replace""#);
    for policy in [
        replace.clone(),
        deny("a", r#"contains(["update", "replace"], action) && prior.size > 1"#),
        replace.clone() + &deny("b", r#"action == "delete" && prior.size > 1"#),
    ] {
        check(&lab, &policy).ok().says("tainted object").says("0 errors and 1 warning");
    }
    for policy in [
        deny("a", r#"action == "replace" || action == "delete""#),
        deny("a", "changed(size)"),
        replace + &deny("b", r#"action == "delete""#),
    ] {
        check(&lab, &policy).ok().says("0 errors and 0 warnings");
    }
}

#[test]
fn what_it_calls_an_error_without_a_schema_stops_a_run() {
    for lab in Lab::both("") {
        lab.thing("a", "");
        for (when, words) in [
            (r#"action == "destroy""#, r#"`action` is never "destroy""#),
            ("action > 1", "never holds, and can fail"),
        ] {
            check(&lab, &rule("deny a", &format!("message = \"no\"; when = {when}"))).code(1);
            lab.proxied().run(&["plan"]).failed().says(words);
            lab.trueplan(&["run", "--", lab.cli.name(), "plan"]).failed().says(words);
        }
        lab.policy(&rule("deny a", "message = \"no\"; when = false")).proxied().apply();
    }
}

#[test]
fn a_run_warns_once_of_a_type_that_its_provider_lacks() {
    const SUMMARY: &str = "names a resource type that does not exist";
    let deny = |label: &str, resource: &str| {
        rule_on(resource, &format!("deny {label}"), "message = \"no\"")
    };
    for mut lab in Lab::both("use \"aws\" { version = 1 }") {
        lab.organisation(&(deny("a", "aws_db_instance") + &deny("b", "*_bucket")));
        lab.thing("a", "").thing("b", "").proxied().apply().omits(SUMMARY);

        lab.policy(&(deny("a", "test_things") + &deny("b", "tset_thing") + &deny("c", "test_x*")));
        lab.thing("a", "size = 3");
        let applied = lab.proxied().run(&["apply", "-auto-approve", "-json"]).ok();
        let warnings = applied.diagnostics();
        let warnings = warnings.iter().filter(|found| found.to_string().contains(SUMMARY));
        assert_eq!(warnings.count(), 1, "{applied}");
        applied
            .says("`test_things`; did you mean `test_thing`?")
            .says("`tset_thing`")
            .says("`test_x*`");

        lab.trueplan(&["run", "--", lab.cli.name(), "plan", "-destroy"]).ok().says("`test_things`");
        lab.write("a.tf", "").write("b.tf", "");
        lab.proxied().run(&["plan", "-destroy"]).ok().says("`test_things`");
    }
}

#[test]
fn a_type_may_belong_to_another_provider_with_the_same_prefix() {
    let (mut stable, mut beta) = (TEST, GOOGLE1);
    (stable.name, beta.name) = ("google", "google-beta");
    let deny = |resource| rule_on(resource, "deny a", "message = \"no\"");
    for cli in Cli::BOTH {
        let lab = Lab::new(cli, &[stable, beta]);
        lab.thing("a", "provider = google").init();
        lab.policy(&deny("google_compute_instance_group_manager"));
        lab.proxied().run(&["plan"]).ok().omits("does not exist");
        lab.policy(&deny("google_compute_instance_group_managers"));
        lab.proxied()
            .run(&["plan"])
            .ok()
            .says("did you mean `google_compute_instance_group_manager`?");
    }
}

/// Asserts that `body` is the one error of a block, and that `place` is what is underlined.
#[track_caller]
fn assert_underlined(lab: &Lab, kind: &str, body: &str, place: &str) {
    let outcome = check(lab, &rule(&format!("{kind} a"), body)).code(1).says("1 error");
    let text = format!("{}{}", outcome.stdout, outcome.stderr);
    let lines = Vec::from_iter(text.lines().skip_while(|line| !line.starts_with("error")));
    let underlined =
        lines.windows(2).find_map(|pair| pair[0].get(pair[1].find('^')?..=pair[1].rfind('^')?));
    assert_eq!(underlined, Some(place), "{outcome}");
}

#[test]
fn an_argument_of_the_wrong_shape_is_underlined() {
    let lab = Lab::new(Cli::Terraform, &[]);
    for (kind, arguments, place) in [
        ("own", "clamp = 5", "5"),
        ("own", "clamp = [1]", "[1]"),
        ("own", "clamp = [1, 2, 3]", "[1, 2, 3]"),
        ("own", "clamp = [9, 1]", "[9, 1]"),
        ("own", "clamp = [config.max_size, config.min_size]", "[config.max_size, config.min_size]"),
        ("own", "clamp = [null, null]", "[null, null]"),
        ("own", "clamp = [\"low\", 1]", "\"low\""),
        ("own", "clamp = [1, [2]]", "[2]"),
        ("own", "clamp = [1, planned.max_size]", "planned"),
        ("own", "decode = \"json\"", "\"json\""),
        ("own", "decode = [document]", "[document]"),
        ("own", "decode = {toml = [document]}", "toml"),
        ("own", "decode = {json = [true]}", "true"),
        ("own", "decode = {json = [document], yaml = [document]}", "document"),
        ("own", "on_replace = \"kept\"", "\"kept\""),
        ("own", "on_replace = true", "true"),
        ("own", "results = true", "results"),
        ("equivalent", "same = true; results = \"yes\"", "\"yes\""),
        ("equivalent", "same = true; send = \"config\"", "\"config\""),
        ("equivalent", "same = true; decode = {json = [document]}", "decode"),
        ("reveal", "always = true", "true"),
        ("reveal", "as_action = \"replace\"; always = 1", "1"),
        ("reveal", "on_removal = prior.size", "prior"),
        ("recompute", "on_create = \"always\"", "\"always\""),
    ] {
        assert_underlined(&lab, kind, &format!("attributes = [size]; {arguments}"), place);
    }
    assert_underlined(&lab, "own", "elements = [tags]; clamp = [1, 2]", "[1, 2]");
}

#[test]
fn an_argument_that_does_not_fit_the_schema_is_underlined_and_stops_a_run() {
    let lab = Lab::framework("");
    lab.write(".trueplan/more.hcl", rule("own more", "attributes = [max_size]"));
    lab.thing("a", "").init();
    for (kind, body, place) in [
        ("own", "attributes = [size, description]; clamp = [1, 2]", "description"),
        ("own", "attributes = [tags]; clamp = [1, 2]", "tags"),
        ("own", "attributes = [revision]; clamp = [1, 2]", "revision"),
        ("own", "attributes = [document]; decode = {json = [size]}", "size"),
        ("own", "attributes = [document]; decode = {yaml = [hosts]}", "hosts"),
        ("own", "attributes = [size]; decode = {json = [documnet]}", "documnet"),
        ("own", "attributes = [document.image]", "document.image"),
        ("protect", "attributes = [document]; decode = {json = [enabled]}", "enabled"),
        ("reveal", "attributes = [size]; on_removal = \"none\"", "\"none\""),
        ("reveal", "attributes = [hosts]; on_removal = 0", "0"),
        ("reveal", "attributes = [rule]; on_removal = [{prot = 1}]", "[{prot = 1}]"),
    ] {
        assert_underlined(&lab, kind, body, place);
        lab.proxied().run(&["plan"]).failed().says("policy.hcl:");
    }
    let typo = "attributes = [size]; clamp = [1, config.max_sise]";
    check(&lab, &rule("own a", typo)).code(1).says("did you mean `max_size`?");
    let sound = [
        ("own a", "attributes = [document.n, rule]; decode = {json = document}; clamp = [1, null]"),
        ("own b", "elements = [tags.roles]; decode = {yaml = [tags.roles]}; on_replace = \"keep\""),
        (
            "equivalent c",
            "attributes = [image]; same = true; results = true; send = \"configured\"",
        ),
        ("reveal d", "attributes = [size]; on_removal = 0; as_action = \"replace\"; always = true"),
        ("recompute e", "attributes = [tier]; on_create = true; when = action == \"create\""),
    ];
    let policy = sound.map(|(head, body)| rule(head, body)).concat();
    check(&lab, &policy).ok().says("0 errors and 0 warnings");
}
