//! What one forwarded call costs, against the same call made directly.

use std::os::unix::fs::symlink;
use std::time::Instant;

use crate::client::Plugin;
use crate::figures::Samples;
use crate::support::*;
use crate::workloads::{files, json_rules};

const CALLS: usize = 3000;

pub fn run() {
    let mut lab = files(1);
    // trueplan then sets no level of its own, so both providers do the same work.
    lab.env("TF_LOG_SDK", "off").policy(&json_rules("local_sensitive_file", 1));
    let proxy = lab.root.join("terraform-provider-local");
    symlink(TRUEPLAN, &proxy).unwrap();
    let package = lab.path(".terraform/providers").join(LOCAL.package(lab.cli));
    let provider = package.join(format!("terraform-provider-local_v{}", LOCAL.version));
    let plugins = [provider, proxy].map(|program| Plugin::start(&lab, &program));
    let request = read_request(&lab.state("local_file.f"));

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let [direct, proxied] = runtime.block_on(async {
        let mut routes = Vec::new();
        for plugin in &plugins {
            routes.push((plugin.connect(Some(&plugin.parent)).await.unwrap(), Vec::new()));
        }
        for turn in 0..2 * CALLS {
            let (connection, times) = &mut routes[turn % 2];
            let start = Instant::now();
            let (status, reply) = connection.try_call("ReadResource", &request).await.unwrap();
            times.push(start.elapsed().as_secs_f64() * 1e3);
            assert!(status == "0" && String::from_utf8_lossy(&reply).contains("files/0.json"));
        }
        [0, 1].map(|at| routes[at].1.iter().copied().collect::<Samples>())
    });
    let (added, ratio) = (proxied.median() - direct.median(), proxied.median() / direct.median());
    println!(
        "ReadResource of one file, direct: {direct} ms\n  forwarded: {proxied} ms; adds {added:.2} ms, ratio {ratio:.2}"
    );
}

/// The request to read a `local_file`, all of whose attributes are strings or null.
fn read_request(state: &Value) -> Vec<u8> {
    let entry = |(name, value): (&String, &Value)| {
        (name.as_str().into(), value.as_str().map_or(rmpv::Value::Nil, Into::into))
    };
    let mut msgpack = Vec::new();
    rmpv::encode::write_value(
        &mut msgpack,
        &rmpv::Value::Map(state.as_object().unwrap().iter().map(entry).collect()),
    )
    .unwrap();
    let field = |number: u32, content: &[u8]| {
        let mut encoded = Vec::new();
        prost::encoding::bytes::encode(number, &content.to_vec(), &mut encoded);
        encoded
    };
    [field(1, b"local_file"), field(2, &field(1, &msgpack))].concat()
}
