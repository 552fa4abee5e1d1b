//! The dashboard's files, which `build.rs` has bundled from `web/`. They hold no data, so anyone may load them.

mod bundle;

use actix_web::HttpResponse;
use actix_web::http::header;
use roundtable_config::MapSettings;

use crate::guard::origin;
use crate::plain::report;
use crate::problem::Problem;
use crate::table::{Call, Operation, Output};

/// For a file whose name ends in `-` and a hash of its content.
const FOR_EVER: &str = "public, max-age=31536000, immutable";

/// A response that is not part of the API.
pub(crate) struct File(HttpResponse);

impl Output for File {
    fn describe(_: &mut Operation<'_>) {}

    fn respond(self) -> HttpResponse {
        self.0
    }
}

/// The dashboard, or the plain report if the build had to leave it out.
pub(crate) async fn home(call: Call, _: ()) -> Result<File, Problem> {
    match file(&call, "index.html", "no-store") {
        Some(page) => Ok(page),
        None => Ok(File(report::show(call, ()).await?.respond())),
    }
}

pub(crate) async fn asset(call: Call, _: ()) -> Result<File, Problem> {
    let name = call.subject()?;
    // A worker that was cached would keep the policy of the day on which it was loaded.
    let is_lasting = name.contains('-') && !name.contains("worker");
    file(&call, &name, if is_lasting { FOR_EVER } else { "no-cache" })
        .ok_or_else(|| Problem::not_found("there is no such file"))
}

fn file(call: &Call, name: &str, caching: &'static str) -> Option<File> {
    let mut response = HttpResponse::Ok();
    response
        .content_type(media_type(name)?)
        .insert_header((header::CONTENT_SECURITY_POLICY, policy(call.deployment.map())))
        .insert_header((header::CACHE_CONTROL, caching))
        .insert_header((header::VARY, "accept-encoding"));
    let codings = origin::header(&call.request, "accept-encoding").unwrap_or_default();
    let takes_gzip = codings.split(',').any(|coding| coding.trim() == "gzip");
    Some(File(match takes_gzip.then(|| bundle::read(&format!("{name}.gz"))).flatten() {
        Some(packed) => response.insert_header((header::CONTENT_ENCODING, "gzip")).body(packed),
        None => response.body(bundle::read(name)?),
    }))
}

/// No inline script or style, no `eval`, and no other host but a base map's. MapLibre decodes images from `data:`
/// and `blob:`. A worker obeys the policy that comes with its own script, so every file bears it.
fn policy(map: &MapSettings) -> String {
    let hosts: String = map.origins().map(|origin| format!(" {origin}")).collect();
    format!(
        "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; font-src 'self'; \
         img-src 'self' data: blob:{hosts}; connect-src 'self'{hosts}; form-action 'self'; base-uri 'none'; \
         frame-ancestors 'none'"
    )
}

fn media_type(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "map" => "application/json",
        "svg" => "image/svg+xml",
        "woff2" => "font/woff2",
        _ => return None,
    })
}
