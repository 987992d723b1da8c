//! Generates the protocol's messages from `proto/`, without `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["provider.proto"], ["proto"])?;
    Ok(prost_build::Config::new().bytes(["."]).compile_fds(files)?)
}
