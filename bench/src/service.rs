//! The product's binary, serving a folder on loopback.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::Value;

/// It is killed when dropped.
pub(crate) struct Service {
    child: Child,
    log: PathBuf,
    client: Client,
    api: String,
    viewer: String,
    sender: String,
}

impl Service {
    /// Serves the folder's `deployment.toml`, and waits until its agents have read their history. What is posted is
    /// posted in this role.
    pub(crate) async fn start(binary: &Path, folder: &Path, role: &str) -> anyhow::Result<Self> {
        let binary = fs::canonicalize(binary).with_context(|| format!("cannot find {}", binary.display()))?;
        let command = |arguments: &str| {
            let mut command = Command::new(&binary);
            command.args(arguments.split(' ')).current_dir(folder);
            command
        };
        let token = |role: &str, name: &str| {
            let made = command(&format!("token create --data data --role {role} --name {name}")).output()?;
            ensure!(made.status.success(), "no token: {}", String::from_utf8_lossy(&made.stderr));
            Ok(String::from_utf8(made.stdout)?.trim().to_owned())
        };
        let (viewer, sender) = (token("viewer", "viewer")?, token(role, "sender")?);

        let (log, client) = (folder.join("service.log"), Client::builder().no_proxy().build()?);
        let mut serve = command("serve deployment.toml --data data --listen 127.0.0.1:0 --log-format json");
        serve.env("ROUNDTABLE_LOG", "debug");
        let child = serve.stdout(Stdio::piped()).stderr(File::create(&log)?).spawn()?;
        let mut service = Self { child, log, client, api: String::new(), viewer, sender };

        let mut greeting = String::new();
        BufReader::new(service.child.stdout.as_mut().context("it has no output")?)
            .read_line(&mut greeting)?;
        let url = greeting.split_whitespace().find(|word| word.starts_with("http://127.0.0.1:"));
        let url = url.with_context(|| format!("the service did not start: {}", service.log()))?;
        service.api = format!("{}/api/v1", url.trim_end_matches('/'));
        service.overview_when(|overview| overview["ready"] == true).await?;
        Ok(service)
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub(crate) async fn get(&self, path: &str) -> anyhow::Result<Response> {
        sound(self.request(Method::GET, path)).await
    }

    pub(crate) async fn json(&self, path: &str) -> anyhow::Result<Value> {
        Ok(serde_json::from_slice(&self.get(path).await?.bytes().await?)?)
    }

    /// Returns the receipt, which says that the body is on disk.
    pub(crate) async fn post(&self, path: &str, media_type: &str, body: Vec<u8>) -> anyhow::Result<Value> {
        let response =
            sound(self.request(Method::POST, path).header("content-type", media_type).body(body)).await?;
        Ok(serde_json::from_slice(&response.bytes().await?)?)
    }

    /// Waits for an overview of which this is true.
    pub(crate) async fn overview_when(&self, is_true: impl Fn(&Value) -> bool) -> anyhow::Result<Value> {
        const LOOK_EVERY: Duration = Duration::from_millis(200);
        const LOOKS: usize = 3000;

        for _ in 0..LOOKS {
            let overview = self.json("overview").await?;
            if is_true(&overview) {
                return Ok(overview);
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
        anyhow::bail!("the service was waited for in vain: {}", self.log())
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let token = if method == Method::GET { &self.viewer } else { &self.sender };
        self.client.request(method, format!("{}/{path}", self.api)).bearer_auth(token)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

async fn sound(request: RequestBuilder) -> anyhow::Result<Response> {
    let response = request.send().await?;
    let (status, path) = (response.status(), response.url().path().to_owned());
    ensure!(status.is_success(), "{path} answered {status}: {}", response.text().await?);
    Ok(response)
}
