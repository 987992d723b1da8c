//! Servers on the loopback interface.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};

use super::{Execute, Lab, Running, tool, wait_until};

/// A port that was free a moment ago, for a server that cannot pick its own.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Sends `request` (such as `GET /api`) to 127.0.0.1, and returns the status and the body.
pub fn http(port: u16, request: &str, headers: &[&str], body: &[u8]) -> io::Result<(u16, String)> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let head = format!(
        "{request} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\nContent-Length: {}\r\n{headers}\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), body].concat())?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    let status = reply.split(' ').nth(1).and_then(|code| code.parse().ok());
    let body = reply.split_once("\r\n\r\n").map(|(_, body)| body.to_owned());
    status.zip(body).ok_or_else(|| io::Error::other(format!("not HTTP: {reply}")))
}

/// The AWS emulator. It stops when dropped.
pub struct Moto {
    pub port: u16,
    _server: Running,
}

impl Moto {
    /// Starts it, and gives the lab its address as `var.endpoint` and `AWS_ENDPOINT_URL`.
    pub fn start(lab: &mut Lab) -> Self {
        let server = lab.command(tool("moto_server")).args(["-H", "127.0.0.1", "-p", "0"]).start();
        let port = wait_until("moto listens", || {
            let output = server.output();
            assert!(!output.contains("Traceback"), "moto failed: {output}");
            output.split_once("Running on http://127.0.0.1:")?.1.split_once('\n')?.0.parse().ok()
        });
        let url = format!("http://127.0.0.1:{port}");
        lab.env("TF_VAR_endpoint", &url).env("AWS_ENDPOINT_URL", &url);
        Self { port, _server: server }
    }

    /// Calls a service of AWS's query protocol with `Action=…&…`, and returns its XML.
    #[track_caller]
    pub fn call(&self, service: &str, query: &str) -> String {
        // moto finds the service in the credential scope, and checks no signature.
        let scope = format!(
            "Authorization: AWS4-HMAC-SHA256 Credential=test/20240101/us-east-1/{service}/aws4_request, \
             SignedHeaders=host, Signature=0"
        );
        let form = "Content-Type: application/x-www-form-urlencoded";
        let (status, body) = http(self.port, "POST /", &[&scope, form], query.as_bytes()).unwrap();
        assert_eq!(status, 200, "{body}");
        body
    }
}

/// Configures AWS provider 3 to send these services' calls to `var.endpoint` and to make no others.
pub fn aws3(services: &[&str]) -> String {
    let endpoints = ["ec2", "iam", "sts"].iter().chain(services);
    let endpoints: String = endpoints.map(|name| format!("{name} = var.endpoint\n")).collect();
    format!(
        r#"variable "endpoint" {{}}
        provider "aws" {{
          skip_credentials_validation = true
          skip_get_ec2_platforms      = true
          skip_metadata_api_check     = true
          skip_requesting_account_id  = true
          endpoints {{
            {endpoints}
          }}
        }}"#
    )
}
