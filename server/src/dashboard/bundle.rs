//! Where the dashboard's files are kept.

use std::borrow::Cow;

use actix_web::web::Bytes;

/// Empty if the build had no npm.
#[derive(rust_embed::Embed)]
#[folder = "$OUT_DIR/dist"]
struct Embedded;

pub(super) fn read(name: &str) -> Option<Bytes> {
    if name.starts_with('.')
        || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    {
        return None;
    }
    // Lets a developer see a new bundle without building the binary again.
    #[cfg(debug_assertions)]
    if let Some(folder) = std::env::var_os("ROUNDTABLE_DASHBOARD") {
        return std::fs::read(std::path::Path::new(&folder).join(name)).ok().map(Bytes::from);
    }
    Some(match Embedded::get(name)?.data {
        Cow::Borrowed(data) => Bytes::from_static(data),
        Cow::Owned(data) => Bytes::from(data),
    })
}
