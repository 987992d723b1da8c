//! The configurations that are planned.

use crate::support::*;

pub const COMPACT: &str = r#"{"debug":false,"port":80}"#;
pub const SPACED: &str = r#"{ "port": 80, "debug": false }"#;

/// `resources` under the `aws` pack.
fn aws(resources: &str) -> Lab {
    let lab = Lab::new(Cli::Terraform, &[AWS6]);
    let skip = "skip_credentials_validation = true; skip_metadata_api_check = true; skip_requesting_account_id = true";
    lab.write("provider.tf", expand(&format!("provider \"aws\" {{ {skip} }}\n")));
    lab.write("main.tf", resources).policy("use \"aws\" {\nversion = 2\n}\n").init();
    lab
}

/// Twenty queues to create. Planning them calls no API.
pub fn queues() -> Lab {
    let mut lab = aws(&expand(
        "resource \"aws_sqs_queue\" \"q\" { count = 20; name = \"q${count.index}\" }\n",
    ));
    lab.env("AWS_ENDPOINT_URL", "http://127.0.0.1:1");
    lab
}

/// [`queues`] on a backend with a lock, whose state `run` has to pull.
pub fn queues_with_a_remote_state() -> (Lab, Backend) {
    let lab = queues();
    let backend = Backend::http(&lab);
    // An object of the built-in provider gives the backend a state without a call to any API.
    lab.write("stored.tf", "resource \"terraform_data\" \"stored\" {}\n").init();
    lab.direct().run(&["apply", "-auto-approve", "-target=terraform_data.stored"]).ok();
    (lab, backend)
}

/// 200 objects that exist in the emulator, with their records.
pub fn estate() -> (Lab, Moto) {
    let mut lab = aws(include_str!("estate.tf"));
    let moto = Moto::start(&mut lab);
    lab.proxied().run(&["apply", "-auto-approve", "-parallelism=40"]).ok().says("200 added");
    (lab, moto)
}

/// One file that a rule owns and that has no record yet, in a state of 50 MB.
///
/// The CLI takes minutes over a state of many small objects, so these are large.
pub fn large_state() -> Lab {
    let lab = files(1);
    let mut state = lab.state_file();
    let mut others = state["resources"][0].clone();
    let copy = |index: usize| {
        let mut instance = others["instances"][0].clone();
        instance["index_key"] = index.into();
        instance["attributes"]["id"] = index.to_string().into();
        instance["attributes"]["content"] = "x".repeat(49_000).into();
        instance
    };
    others["instances"] = (0..1000).map(copy).collect();
    others["name"] = "others".into();
    state["resources"].as_array_mut().unwrap().push(others);
    lab.write("terraform.tfstate", serde_json::to_vec_pretty(&state).unwrap());
    lab.policy(&rule_on("local_file", "own mode", "attributes = [file_permission]"));
    lab
}

/// `count` files that exist and hold [`COMPACT`]. The variable `text` is their configured content.
pub fn files(count: usize) -> Lab {
    let lab = Lab::new(Cli::Terraform, &[LOCAL]);
    let file = "resource \"local_file\" \"f\" { count = var.files; filename = \"files/${count.index}.json\"; content = var.text }";
    lab.write(
        "main.tf",
        expand(&format!("variable \"files\" {{}}; variable \"text\" {{}}; {file}\n")),
    );
    lab.var("files", 1).var("text", COMPACT).direct().apply();

    // Applying them all would take minutes, since Terraform writes its state after each.
    let mut state = lab.state_file();
    let first = state["resources"][0]["instances"][0].take();
    let copy = |index: usize| {
        let (mut instance, name) = (first.clone(), format!("files/{index}.json"));
        lab.write(&name, COMPACT);
        (instance["index_key"], instance["attributes"]["filename"]) = (index.into(), name.into());
        instance
    };
    state["resources"][0]["instances"] = (0..count).map(copy).collect();
    lab.write("terraform.tfstate", state.to_string()).var("files", count);
    lab
}

/// `count` rules that compare the content of `resource` as JSON. Only the first is for every file.
pub fn json_rules(resource: &str, count: usize) -> String {
    let rule = |number: usize| {
        let when = if number == 0 {
            "true".into()
        } else {
            format!("config.filename == \"other/{number}\"")
        };
        format!(
            "equivalent \"json{number}\" {{\nresource = \"{resource}\"\nattributes = [content]\nas = [\"json\"]\nwhen = {when}\n}}\n"
        )
    };
    (0..count).map(rule).collect()
}

/// One object with a keyed list, whose owner has reversed it, changed every element and added one.
pub fn keyed_list(count: usize) -> Lab {
    let lab = Lab::framework(&rule(
        "own rules",
        "match_by = [rule[*].name]; attributes = [rule[*].port]; elements = [rule]",
    ));
    let blocks: String =
        (0..count).map(|number| format!("rule {{ name = \"r{number}\"; port = 1 }}; ")).collect();
    lab.thing("a", &blocks).proxied().apply();
    lab.cloud.edit("a", |object| {
        let rules = object["rule"].as_array_mut().unwrap();
        rules.reverse();
        rules.iter_mut().for_each(|rule| rule["port"] = 2.into());
        rules.push(json!({ "name": "added", "port": 3, "uid": "u" }));
    });
    lab
}
