//! `trueplan suggest`: what it prints, unedited, removes the noise and keeps real changes.

#[path = "../support/mod.rs"]
mod support;

mod cures;
mod trials;

use support::*;

#[track_caller]
fn suggest(lab: &Lab, options: &[&str]) -> Outcome {
    lab.trueplan(&[&["suggest"], options, &["--", lab.cli.name(), "plan"]].concat()).ok()
}

/// Runs its arguments on a terminal, at which the first is typed.
const TYPIST: &str = "import os, pty, subprocess, sys
keyboard, terminal = pty.openpty()
os.write(keyboard, sys.argv[1].encode())
sys.exit(subprocess.call(sys.argv[2:], stdin=terminal, stderr=terminal))";

/// Saves the suggestions, having checked that they are printed alike and need no formatting.
#[track_caller]
fn accept(lab: &Lab) -> Outcome {
    let printed = suggest(lab, &[]);
    let mut command = lab.command("python3");
    command.args(["-c", TYPIST, &"yes\n".repeat(9), TRUEPLAN, "suggest", "--write", "--"]);
    command.args([lab.cli.name(), "plan"]).run().ok();
    assert_eq!(lab.read(".trueplan/suggested.hcl"), printed.stdout);
    lab.write("../format/rules.tf", &printed.stdout);
    lab.direct().run(&["fmt", "-check", "-diff", "../format"]).ok();
    printed
}

#[track_caller]
fn changed(lab: &Lab, address: &str) -> Vec<String> {
    lab.proxied().plan().changes[address].changed.clone()
}

#[test]
fn reformatted_json() {
    for cli in Cli::BOTH {
        let lab = Lab::new(cli, &[LOCAL]);
        let file = r#"resource "local_file" "a" { filename = "a.json"; content = var.text }"#;
        lab.write("main.tf", format!("variable \"text\" {{}}\n{}", expand(file)));
        lab.var("text", r#"{"port":80,"token":"s3cr3t"}"#).direct().apply();
        lab.var("text", "{\r\n  \"token\": \"s3cr3t\",\r\n  \"port\": 80\r\n}\r\n");

        assert_eq!(
            accept(&lab).omits("s3cr3t").stdout,
            r#"# From a plan of the workspace "default".

# local_file.a: The configured and the live content are the same JSON document.
equivalent "local_file_content_json" {
  resource   = "local_file"
  attributes = [content]
  as         = ["json"]
  when       = endswith(config.filename, ".json")
}
"#
        );
        lab.proxied().plan().assert_empty();
        assert_eq!(suggest(&lab, &[]).says("no rule to suggest").stdout, "");
        lab.var("text", r#"{"port":"80","token":"s3cr3t"}"#);
        lab.proxied().plan().assert(&["replace local_file.a"]);
    }
}

#[test]
fn a_final_newline_on_a_private_key() {
    let lab = Lab::new(Cli::Terraform, &[LOCAL, TLS]);
    let main = r#"variable "ending" {}
        resource "tls_private_key" "a" { algorithm = "ED25519" }
        resource "local_sensitive_file" "a" {
          filename = "a.pem"
          content  = "${trimspace(tls_private_key.a.private_key_pem)}${var.ending}"
        }"#;
    lab.write("main.tf", main).var("ending", "").direct().apply();
    let secret = lab.read("a.pem").lines().nth(1).unwrap().to_owned();

    accept(lab.var("ending", "\n")).says("UNPROVEN").omits(&secret);
    lab.proxied().plan().assert_empty();
    lab.var("ending", "\n# a").proxied().plan().assert(&["replace local_sensitive_file.a"]);
}

#[test]
fn a_scaled_size_and_a_foreign_tag() {
    for lab in Lab::both("") {
        let body = |size| format!("size = {size}; max_size = 9; tags = {{ s3cr3t = 1 }}");
        lab.thing("a", &body(2)).direct().apply();
        lab.drift("a", json!({"size": 7, "tags": {"s3cr3t": "1", "lb.test/zone": "s3cr3t"}}));

        (accept(&lab).omits("s3cr3t"))
            .says("size moved from 2 to 7 outside Terraform")
            .says("when = try(prior.size <= config.max_size, false)")
            .says(r#"attributes = [tags["lb.test/zone"]]"#)
            .says("check each UNPROVEN comment")
            .omits("without `address`")
            .omits("adopt");
        lab.proxied().plan().assert_empty();
        assert_eq!(changed(lab.thing("a", &body(4)), "test_thing.a"), ["size"]);

        lab.thing("a", &body(2)).drift("a", json!({"size": 10}));
        assert_eq!(changed(&lab, "test_thing.a"), ["size"]);
        suggest(&lab, &[]).says("\"test_thing_size\"").says("did not act").omits("own \"");
    }
}

#[test]
fn no_configured_key_is_printed_of_an_object_that_has_a_sensitive_part() {
    for lab in Lab::both("") {
        lab.thing(
            "a",
            r#"tags = sensitive({ replicas = 1, s3cr3t = "{}" }); site "s3cr3t" { replicas = 1 }
               manifest = { spec = { s3cr3t = [{ name = "a", s3cr3t = 1 }] } }"#,
        );
        lab.direct().apply();
        let mut live = lab.cloud.get("a");
        live["tags"] = json!({"replicas": "2", "s3cr3t": "{ }", "added": "a"});
        live["site"]["s3cr3t"]["replicas"] = json!(2);
        live["manifest"]["value"]["spec"]["s3cr3t"][0]["s3cr3t"] = json!(2);
        lab.drift("a", live);

        (accept(&lab).omits("s3cr3t").omits("\"replicas\""))
            .says(r#"attributes = [tags["added"]]"#)
            .says("# attributes = [tags[*]]")
            .says("# attributes = [site[*].replicas]")
            .says("# attributes = [manifest.spec[*][*][*]]");
    }
}

#[test]
fn an_element_of_a_set() {
    let lab = Lab::framework("");
    let peers = |weight| format!(r#"peers = [{{name = "a", weight = {weight}}}, {{name = "b"}}]"#);
    lab.thing("a", &peers(1)).direct().apply();
    lab.drift("a", json!({"peers": [{"name": "a", "weight": 5}, {"name": "b", "weight": null}]}));

    accept(&lab)
        .says("match_by = [peers[*].name]")
        .says(r#"[peers["a"].weight, peers["b"].weight] together = true"#);
    lab.proxied().plan().assert_empty();
    assert_eq!(lab.thing("a", &peers(2)).proxied().plan().changes.len(), 1);
}

#[test]
fn unknowns_on_an_edit_of_tags() {
    let lab = Lab::framework("");
    lab.thing("a", "tags = { team = 1 }").direct().apply();
    lab.thing("a", "tags = { team = 2 }");
    let unknown = || lab.proxied().plan().changes["test_thing.a"].unknown.clone();
    assert!(unknown().contains(&"endpoint".into()));

    accept(&lab).says("only_changed = [tags]").says("UNPROVEN");
    assert_eq!(unknown(), ["etag"]);
    lab.proxied().apply_saved();
    lab.thing("a", "tags = { team = 3 }; description = 1");
    assert!(unknown().contains(&"endpoint".into()));
}

#[test]
fn edits_and_protected_values_get_no_rule_and_security_settings_a_comment() {
    let lab = Lab::framework(&rule("protect limit", "attributes = [max_size]"));
    let body =
        |size| format!("size = {size}; max_size = 9; password = 1; groups = [1]; enabled = true");
    lab.thing("a", &body(2)).direct().apply();
    lab.thing("a", &body(3));
    lab.drift(
        "a",
        json!({"max_size": 5, "password": "s3cr3t", "groups": ["1", "2"], "enabled": false}),
    );

    let printed = (suggest(&lab, &["--write"]).omits("s3cr3t").says("# own \"test_thing_groups\""))
        .says("It is protected by \"limit\"")
        .says("It is sensitive")
        .says("It may be a security setting")
        .says("It is a switch")
        .says("no rule to suggest");
    assert!(printed.stdout.lines().all(|line| line.is_empty() || line.starts_with('#')));
    assert_eq!(lab.files(".trueplan"), [lab.path(".trueplan/policy.hcl")]);
}

#[test]
fn writing_takes_no_file_or_label_that_exists() {
    let lab = Lab::framework("");
    let mine = rule("deny test_thing_size", "when = false; message = \"mine\"");
    lab.write(".trueplan/suggested.hcl", &mine).thing("a", "size = 2").direct().apply();
    lab.drift("a", json!({"size": 7}));

    let mut chdir = lab.command(TRUEPLAN);
    chdir.current_dir(&lab.root).args([
        "suggest",
        "--write",
        "--",
        "terraform",
        "-chdir=work",
        "plan",
    ]);
    chdir.arg("-detailed-exitcode").run().ok().says("own \"test_thing_size_2\"");
    assert_eq!(lab.read(".trueplan/suggested.hcl"), mine);
    // Nothing shows an owner, and nobody could be asked.
    assert!(lab.read(".trueplan/suggested-2.hcl").contains("\n# own \"test_thing_size_2\""));
    lab.proxied().plan().assert_known(&["update test_thing.a: size"]);
}

#[test]
fn it_runs_only_a_plan_and_one_that_fails_gives_nothing() {
    let lab = Lab::framework("");
    lab.thing("a", "sise = 2").init();
    let run = |words: &[&str]| lab.trueplan(&[&["suggest", "--", "terraform"], words].concat());
    run(&["apply", "-auto-approve"]).code(1).says("suggest runs only a plan");
    let failed = run(&["plan"]).code(1).says("Unsupported argument").says("the plan failed");
    assert_eq!(failed.stdout, "");
}

#[test]
fn an_added_element_stays_and_the_next_one_does_not() {
    for lab in Lab::both("") {
        lab.thing("a", r#"rule { name = "web" }"#).direct().apply();
        let add = |name: &str| {
            lab.cloud.edit("a", |live| {
                let rules = live["rule"].as_array_mut().unwrap();
                rules.insert(0, json!({"name": name, "uid": name}));
            })
        };
        add("mesh");
        accept(&lab).says(r#"keep_if = element.name == "mesh""#);
        lab.proxied().plan().assert_empty();
        add("stray");
        assert_eq!(lab.proxied().plan().changes.len(), 1);
    }
}

#[test]
fn a_rule_reaches_only_its_evidence_and_names_the_workspace() {
    for lab in Lab::both("") {
        let things = r#"resource "test_thing" "app" { for_each = toset(["web", "cron"]); name = each.key; size = 2 }"#;
        lab.write("main.tf", expand(things)).init();
        lab.command(lab.cli.name()).args(["workspace", "new", "stage"]).run().ok();
        lab.direct().apply();
        lab.drift("web", json!({"size": 7}));

        (accept(&lab).says(r#"address = "test_thing.app[\"web\"]""#))
            .says("workspace \"stage\"")
            .says("NO SIGN OF AN OWNER")
            .says("show_values = true");
        lab.proxied().plan().assert_empty();
        lab.drift("cron", json!({"size": 5}));
        lab.proxied().plan().assert_known(&[r#"update test_thing.app["cron"]: size"#]);
        suggest(&lab, &[]).says(r#"address = "test_thing.app[\"cron\"]""#);
    }
}

#[test]
fn a_member_added_to_a_list_stays_and_a_sensitive_one_is_not_printed() {
    let lab = Lab::framework("");
    let list = r#"jsonencode({zones = ["a"]})"#;
    lab.thing("a", &format!("description = {list}"));
    lab.thing("b", &format!("description = sensitive({list}); size = sensitive(271)"));
    lab.direct().apply();
    let with = |zone| json!({"zones": ["a", "b", zone]}).to_string();
    lab.drift("a", json!({"description": with("c")}));
    lab.drift("b", json!({"description": with("s3cr3t"), "size": 314}));

    let printed = accept(&lab).says(r#"contains(["b", "c"], element)"#).stdout;
    assert!(!["s3cr3t", "271", "314"].iter().any(|secret| printed.contains(secret)), "{printed}");
    assert_eq!(Vec::from_iter(lab.proxied().plan().changes.keys()), ["test_thing.b"]);
    assert_eq!(lab.drift("a", json!({"description": with("d")})).proxied().plan().changes.len(), 2);
}

#[test]
fn a_pack_is_suggested_for_what_only_it_knows() {
    let lab = Lab::new(Cli::Terraform, &[GOOGLE1]);
    let manager = |strategy| {
        let body = format!(
            "base_instance_name = 1; instance_template = 1; update_strategy = {strategy:?}"
        );
        lab.resource("google_compute_instance_group_manager", "a", &body)
    };
    manager("REPLACE").direct().apply();
    accept(manager("RESTART")).says("use \"google\"").says("google_update_strategy");
    lab.proxied().plan().assert_empty();
    assert_eq!(manager("NONE").proxied().plan().changes.len(), 1);
}

#[test]
fn a_tag_across_types_gets_one_rule() {
    let lab = Lab::sdk("");
    let body = "tags = { team = 1 }";
    lab.thing("a", body).resource("test_machine", "b", body).thing("c", body).direct().apply();
    let tags = json!({"team": "1", "karpenter.sh/discovery": "blue"});
    lab.drift("a", json!({"tags": tags})).drift("b", json!({"tags_all": tags}));

    let printed = (accept(&lab).omits("NO RULE").omits("address ="))
        .says(r#"resource = ["test_machine", "test_thing"]"#)
        .says("OWNER: Karpenter");
    assert_eq!(printed.stdout.matches("own \"").count(), 1);
    lab.proxied().plan().assert_empty();
    lab.drift("c", json!({"tags": tags})).proxied().plan().assert_empty();
}

#[test]
fn one_field_in_a_document() {
    for lab in Lab::both("") {
        let body = |name| {
            format!(r#"description = jsonencode({{name = "{name}", pool = {{workers = 2}}}})"#)
        };
        lab.thing("a", &body("x")).direct().apply();
        lab.drift("a", json!({"description": r#"{"name":"x","pool":{"workers":9}}"#}));

        accept(&lab)
            .says("attributes = [description.pool.workers]")
            .says("{ json = [description] }");
        lab.proxied().plan().assert_empty();
        lab.thing("a", &body("y")).proxied().apply();
        assert_eq!(lab.cloud.get("a")["description"], r#"{"name":"y","pool":{"workers":9}}"#);
    }
}

#[test]
fn an_unknown_is_filled_once_another_change_reads_it() {
    for cli in Cli::BOTH {
        let lab = Lab::new(cli, &[TEST]);
        lab.thing("a", "size = 1").direct().apply();
        suggest(lab.thing("a", "size = 2"), &[]).omits("fill \"").says("nothing else that changes");

        let reader = |name, attribute| {
            let body = format!("triggers_replace = test_thing.a.{attribute}");
            lab.write(
                format!("{name}.tf"),
                format!("resource \"terraform_data\" \"{name}\" {{ {body} }}"),
            )
        };
        reader("client", "endpoint");
        reader("watcher", "etag").thing("a", "size = 1").direct().apply();
        (accept(lab.thing("a", "size = 2")).says("attributes = [endpoint]"))
            .says("Another change reads endpoint")
            .says("- terraform_data.watcher");
        let plan = lab.proxied().plan();
        assert_eq!(Vec::from_iter(plan.changes.keys()), ["terraform_data.watcher", "test_thing.a"]);
        lab.proxied().apply_saved();
    }
}

#[test]
fn every_change_without_a_rule_has_a_reason() {
    let lab = Lab::framework("");
    lab.thing("edited", "size = 2").thing("emptied", "description = 1").thing("gone", "");
    lab.thing("tainted", "").thing("waiting", "description = 1").direct().apply();
    lab.direct().run(&["taint", "test_thing.tainted"]).ok();
    lab.thing("edited", "size = 3").thing("new", "").write("gone.tf", "");
    lab.thing("waiting", &format!("description = {}", later("2")));
    lab.drift("emptied", json!({"description": null}));

    let printed = suggest(&lab, &[]).says("no rule to suggest").stdout;
    for (change, reason) in [
        ("edited: size", "is an edit"),
        ("edited: etag", "any write"),
        ("emptied: description", "was removed"),
        ("gone", "leaves the state"),
        ("new", "is created"),
        ("tainted", "is tainted"),
        ("waiting: description", "not known until the apply"),
    ] {
        let mut blocks = printed.split("\n\n");
        let change = format!("- test_thing.{change}");
        assert!(
            blocks.any(|it| it.contains(&change) && it.contains(reason)),
            "{change}\n{printed}"
        );
    }
}

#[test]
fn it_writes_the_adopt_block_that_is_needed() {
    let lab = Lab::framework("");
    lab.thing("a", "size = 2").direct().apply();
    lab.drift("a", json!({"size": 5}));
    lab.direct().run(&["apply", "-refresh-only", "-auto-approve"]).ok();
    lab.drift("a", json!({"size": 6}));

    suggest(&lab, &[]).says("no rule to suggest").says("# adopt \"").says("--applied");
    lab.policy(&suggest(&lab, &["--applied"]).says("apply once before").stdout).proxied().apply();
    lab.proxied().plan().assert_empty();
    assert_eq!(lab.live("size", ["a"]), [6]);
    lab.thing("a", "size = 3").proxied().plan().assert_known(&["update test_thing.a: size"]);
}

#[test]
fn leaving_ignore_changes() {
    for lab in Lab::both("") {
        let ignoring = |size| format!("size = {size}; lifecycle {{ ignore_changes = [size] }}");
        lab.thing("a", &ignoring(2)).direct().apply();
        // The stored state has long had the owner's value.
        lab.drift("a", json!({"size": 7})).direct().apply();

        accept(&lab)
            .says("size is 7, which is not as configured")
            .says("IGNORED")
            .says("apply once");
        suggest(&lab, &[]).omits("own \"").says("Apply once with the rule");
        lab.proxied().apply();

        let swallowed = lab.thing("a", &ignoring(3)).proxied().plan().assert_empty();
        swallowed.output.says("keeps the edit from being applied");

        lab.thing("a", "size = 2").proxied().plan().assert_empty();
        assert_eq!(lab.cloud.get("a")["size"], 7);
        lab.thing("a", "size = 3").proxied().plan().assert_known(&["update test_thing.a: size"]);
    }
}

#[test]
fn a_sensitive_edit_that_ignore_changes_swallows_is_not_printed() {
    for lab in Lab::both("") {
        let ignoring = |body| format!("{body}; lifecycle {{ ignore_changes = [size, tags] }}");
        lab.thing("a", &ignoring("size = 2; tags = { a = 1 }")).direct().apply();
        lab.thing("a", &ignoring("size = sensitive(271); tags = sensitive({ a = 1, s3cr3t = 1 })"));
        let printed = suggest(&lab, &[]).says("tags[*]").stdout;
        assert!(!printed.contains("s3cr3t") && !printed.contains("271"), "{printed}");
    }
}

#[test]
fn an_encrypted_plan_is_read_and_one_that_cannot_be_shown_withholds_keys() {
    let mut lab = Lab::sdk("");
    lab.encrypt_plans().thing("a", "tags = { zone = 1 }").direct().apply();
    lab.drift("a", json!({"tags": {"zone": "2"}}));
    suggest(&lab, &[]).says(r#"attributes = [tags["zone"]]"#);

    lab.spoil_saved_plans();
    suggest(&lab, &[]).says("cannot read the saved plan").says("tags[*]").omits("\"zone\"");
}

#[test]
fn on_a_terminal_it_asks_about_each_rule_that_has_no_sign_of_an_owner() {
    let lab = Lab::framework("");
    lab.thing("a", "size = 2").thing("b", "description = 1").thing("c", "").direct().apply();
    lab.drift("a", json!({"size": 7})).drift("b", json!({"description": "2"}));
    lab.drift("c", json!({"tags": {"karpenter.sh/discovery": "blue"}}));

    let mut command = lab.command("python3");
    command.args([
        "-c",
        TYPIST,
        "\nyes\n",
        TRUEPLAN,
        "suggest",
        "--write",
        "--",
        "terraform",
        "plan",
    ]);
    command.run().ok().says("You did not confirm");
    lab.proxied().plan().assert_known(&["update test_thing.b: description"]);

    // The first answer is no again, and now it is about the only rule.
    command.run().ok();
    assert!(!lab.path(".trueplan/suggested-2.hcl").exists());
}

#[test]
fn evidence_is_in_the_order_of_the_addresses() {
    let lab = Lab::framework("");
    lab.thing("a", "size = 2").thing("b", "size = 2").direct().apply();
    lab.drift("a", json!({"size": 7})).drift("b", json!({"size": 3}));
    let printed = suggest(&lab, &[]).stdout;
    let [a, b] = ["a", "b"].map(|name| printed.find(&format!("# test_thing.{name}: ")).unwrap());
    assert!(a < b, "{printed}");
}
