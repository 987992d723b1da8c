//! The AWS provider knows an OpsWorks volume by its mount point alone, so a new size plans nothing.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::lab_using;
use crate::support::*;

const CONFIG: &str = r#"
variable "size" { default = 50 }
resource "aws_opsworks_custom_layer" "db" {
  stack_id   = "stack"
  name       = "db"
  short_name = "db"
  ebs_volume {
    mount_point     = "/var/db"
    size            = var.size
    number_of_disks = 1
  }
  ebs_volume {
    mount_point     = "/var/log"
    size            = 8
    number_of_disks = 1
  }
}"#;

/// The one layer of a stand-in for OpsWorks, which moto no longer has.
type Layer = Arc<Mutex<Value>>;

async fn answer(layer: Layer, request: Request<Incoming>) -> Result<Response<String>, Infallible> {
    let (head, body) = request.into_parts();
    let mut sent: Value =
        serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap();
    let mut layer = layer.lock().unwrap();
    let reply = match head.headers["x-amz-target"].to_str().unwrap().split_once('.').unwrap().1 {
        "CreateLayer" | "UpdateLayer" => {
            layer.as_object_mut().unwrap().append(sent.as_object_mut().unwrap());
            json!({ "LayerId": layer["LayerId"] })
        }
        "DescribeLayers" => json!({ "Layers": [*layer] }),
        _ => json!({}),
    };
    Ok(Response::new(reply.to_string()))
}

fn serve(lab: &mut Lab) -> Layer {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    lab.var("endpoint", format!("http://{}", listener.local_addr().unwrap()));
    let layer = Layer::new(json!({ "LayerId": "db", "Arn": "arn:aws:opsworks:::layer/db" }).into());
    let served = layer.clone();
    let accept = async move {
        while let Ok((socket, _)) = listener.accept().await {
            let layer = served.clone();
            let service = service_fn(move |request| answer(layer.clone(), request));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
        }
    };
    std::thread::spawn(move || runtime.block_on(accept));
    layer
}

fn a_new_size_is_planned_and_sent(cli: Cli) {
    let mut lab = lab_using("aws", cli, AWS3);
    let layer = serve(&mut lab);
    lab.write("aws.tf", aws3(&["opsworks"])).write("main.tf", CONFIG).direct().apply();
    lab.var("size", 80).direct().plan().assert_empty();

    assert_eq!(lab.proxied().plan()["aws_opsworks_custom_layer.db"].action, "update");
    lab.proxied().apply_saved();
    let volumes = layer.lock().unwrap()["VolumeConfigurations"].clone();
    let sizes = volumes.as_array().unwrap().iter();
    let sizes: Value =
        sizes.map(|v| (v["MountPoint"].as_str().unwrap(), v["Size"].clone())).collect();
    assert_eq!(sizes, json!({ "/var/db": 80, "/var/log": 8 }));
    lab.proxied().plan().assert_empty();
}

#[test]
fn with_terraform() {
    a_new_size_is_planned_and_sent(Cli::Terraform);
}

#[test]
fn with_tofu() {
    a_new_size_is_planned_and_sent(Cli::Tofu);
}
