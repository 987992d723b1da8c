//! A Terraform provider for shapes and faults that no installable provider gives.
//!
//!     test-provider ROLE FOLDER
//!
//! `ROLE` picks the provider to play, and `FOLDER` holds its objects, calls and switches. It shares
//! no code with trueplan, so that the two cannot agree on a mistake.

mod apply;
mod cockroach;
mod codec;
mod derived;
mod elastic;
mod google;
mod messages;
mod plan;
mod rpc;
mod schema;
mod server;
mod switches;
mod thing;
mod transport;
mod world;

use serde_json::json;

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, role, folder] = arguments.as_slice() else {
        panic!("usage: test-provider ROLE FOLDER")
    };
    let (protocol, resources) = match role.as_str() {
        "test5" => (5, thing::resources(5)),
        "test6" => (6, thing::resources(6)),
        "elastic-blocks" => (5, vec![elastic::with_blocks()]),
        "elastic-tiers" => (6, vec![elastic::with_tiers()]),
        "cockroach" => (6, vec![cockroach::cluster()]),
        "google1" => (5, vec![google::instance_group_manager()]),
        _ => panic!("there is no role {role}"),
    };
    let world = world::World::at(folder.into());
    let [sdk_log, framework_log, data_dir] =
        ["TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_DATA_DIR"].map(|name| std::env::var(name).ok());
    world.record(
        "launch",
        json!({ "sdk_log": sdk_log, "framework_log": framework_log, "data_dir": data_dir }),
    );
    world.switches().crash_if_asked("launch");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(server::serve(rpc::Provider::new(protocol, resources, world)));
}
