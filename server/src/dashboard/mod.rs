//! The dashboard's files, which `build.rs` has bundled from `web/`. They hold no data, so anyone may load them.

mod bundle;

use actix_web::HttpResponse;
use actix_web::http::header;

use crate::guard::origin;
use crate::plain::report;
use crate::problem::Problem;
use crate::table::{Call, Operation, Output};

/// No inline script or style, no `eval`, and no other host. MapLibre decodes images from `data:` and `blob:`.
/// A worker obeys the policy that comes with its own script, so every file bears it.
const POLICY: &str = "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self'; font-src 'self'; \
                      img-src 'self' data: blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; \
                      frame-ancestors 'none'";
/// An asset's name holds a hash of its content.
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
    file(&call, &call.subject()?, FOR_EVER).ok_or_else(|| Problem::not_found("there is no such file"))
}

fn file(call: &Call, name: &str, caching: &'static str) -> Option<File> {
    let mut response = HttpResponse::Ok();
    response
        .content_type(media_type(name)?)
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::CACHE_CONTROL, caching))
        .insert_header((header::VARY, "accept-encoding"));
    let codings = origin::header(&call.request, "accept-encoding").unwrap_or_default();
    let takes_gzip = codings.split(',').any(|coding| coding.trim() == "gzip");
    Some(File(match takes_gzip.then(|| bundle::read(&format!("{name}.gz"))).flatten() {
        Some(packed) => response.insert_header((header::CONTENT_ENCODING, "gzip")).body(packed),
        None => response.body(bundle::read(name)?),
    }))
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
