//! The operator's PMTiles file, in the pieces that a map asks for.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::UNIX_EPOCH;

use actix_web::http::StatusCode;
use actix_web::http::header::{self, ByteRangeSpec, Range};
use actix_web::{HttpResponse, web};

use crate::guard::origin;
use crate::problem::Problem;
use crate::table::{Call, Operation, Output};

const MEDIA_TYPE: &str = "application/vnd.pmtiles";
/// Many times a large tile or directory. The file itself may hold the whole planet.
const LONGEST: u64 = 8 << 20;

pub(crate) struct Piece {
    bytes: Vec<u8>,
    content_range: String,
    /// Tells a reader that the file has been replaced.
    etag: String,
}

impl Output for Piece {
    fn describe(operation: &mut Operation<'_>) {
        operation.header("Range", "One range of bytes, such as `bytes=0-16383`. It is needed.");
        operation.response::<String>(206, MEDIA_TYPE, "Those bytes, or the first 8 MiB of them.");
    }

    fn respond(self) -> HttpResponse {
        HttpResponse::PartialContent()
            .content_type(MEDIA_TYPE)
            .insert_header((header::CONTENT_RANGE, self.content_range))
            .insert_header((header::ETAG, self.etag))
            .insert_header((header::CACHE_CONTROL, "private, max-age=3600"))
            .body(self.bytes)
    }
}

pub(crate) async fn piece(call: Call, _: ()) -> Result<Piece, Problem> {
    let path = call.deployment.map().pmtiles.clone();
    let path = path.ok_or_else(|| Problem::not_found("the deployment has no `pmtiles` in [map]"))?;
    let range = match origin::header(&call.request, "range").and_then(|range| range.parse().ok()) {
        Some(Range::Bytes(ranges)) if ranges.len() == 1 => ranges[0].clone(),
        _ => return Err(Problem::malformed("ask for one range of bytes, as in `Range: bytes=0-16383`")),
    };
    web::block(move || read(&path, &range))
        .await?
        .map_err(|error| Problem::unavailable(format!("the base map cannot be read: {error}")))?
        .ok_or_else(|| Problem::new(StatusCode::RANGE_NOT_SATISFIABLE, "the range lies beyond the file"))
}

fn read(path: &Path, range: &ByteRangeSpec) -> io::Result<Option<Piece>> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    let (size, changed) =
        (metadata.len(), metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default());
    let Some((first, last)) = range.to_satisfiable_range(size) else { return Ok(None) };
    let last = last.min(first + LONGEST - 1);
    let mut bytes = vec![0; (last - first + 1) as usize];
    file.seek(SeekFrom::Start(first))?;
    file.read_exact(&mut bytes)?;
    Ok(Some(Piece {
        bytes,
        content_range: format!("bytes {first}-{last}/{size}"),
        etag: format!("\"{size:x}-{:x}\"", changed.as_nanos()),
    }))
}
