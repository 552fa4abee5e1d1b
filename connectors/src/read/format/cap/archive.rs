//! A zip archive of messages, as Germany's weather service publishes them. It is unpacked a member at a time.

use std::io::{self, Read};

use tempfile::SpooledTempFile;
use zip::ZipArchive;

use super::{Context, Document, is_cap, is_index};
use crate::read::Progress;
use crate::read::error::{Cause, Fault, quote};
use crate::read::format::xml::Xml;
use crate::read::format::{Found, Opening, Records};
use crate::read::text::{GZIP_MAGIC, Head, Origin};

/// A country's warnings on a stormy day are some hundred members, of up to a megabyte each.
const MAX_MEMBERS: usize = 100_000;
const MAX_MEMBER_BYTES: u64 = 32 << 20;
const MAX_TOTAL_BYTES: u64 = 512 << 20;
/// An archive is read from its end, so it is copied first: to memory up to this size, and else to disk.
const IN_MEMORY_BYTES: usize = 16 << 20;

/// Members' names are not packed. A spreadsheet is an archive of XML files too.
pub(super) fn recognises(head: &Head) -> bool {
    let mentions = |names: &[&str]| {
        let bytes = head.bytes.to_ascii_lowercase();
        names.iter().any(|name| memchr::memmem::find(&bytes, name.as_bytes()).is_some())
    };
    let is_empty = head.bytes.starts_with(b"PK\x05\x06");
    is_empty
        || head.bytes.starts_with(b"PK\x03\x04")
            && mentions(&[".xml", ".cap", ".atom"])
            && !mentions(&["[content_types].xml", "xl/workbook", "xl/worksheets", "opendocument"])
}

pub(super) struct Archive {
    zip: ZipArchive<SpooledTempFile>,
    /// How many members have been opened, and the last of them by name while it is being read.
    opened: usize,
    member: Option<(String, Document)>,
    unpacked_bytes: u64,
    has_cap: bool,
    context: Context,
}

impl Archive {
    pub(super) fn open(Opening { origin, reader, .. }: &Opening) -> Result<Self, Cause> {
        let mut copy = SpooledTempFile::new(IN_MEMORY_BYTES);
        let mut packed = origin.open_raw(reader.progress.clone())?.take(MAX_TOTAL_BYTES + 1);
        within_limit(io::copy(&mut packed, &mut copy)?.into())?;
        let zip = ZipArchive::new(copy).map_err(|error| {
            Cause::Malformed(format!("the zip archive is damaged or cut off ({error}); fetch it again"))
        })?;
        if zip.len() > MAX_MEMBERS {
            return Err(Cause::Malformed(format!("the zip archive has more than {MAX_MEMBERS} files")));
        }
        // The sizes that it states allow a quick refusal. They may lie, so what comes out is counted too.
        within_limit(zip.decompressed_size().unwrap_or_default())?;
        let context = Context::new(reader);
        Ok(Self { zip, opened: 0, member: None, unpacked_bytes: 0, has_cap: false, context })
    }

    /// Opens the next member, if that is CAP. One that is damaged spoils no other.
    fn open_member(&mut self) -> Result<Result<(), Fault>, Cause> {
        let name = self.zip.name_for_index(self.opened).and_then(Result::ok).unwrap_or_default();
        let (is_folder, name) = (name.ends_with('/'), quote(&name));
        let mut bytes = Vec::new();
        let member = self.zip.by_index(self.opened).map_err(io::Error::from);
        let read = member.and_then(|member| member.take(MAX_MEMBER_BYTES + 1).read_to_end(&mut bytes));
        self.opened += 1;
        self.unpacked_bytes += bytes.len() as u64;
        within_limit(self.unpacked_bytes.into())?;
        if bytes.len() as u64 > MAX_MEMBER_BYTES {
            return Err(Cause::Malformed(format!(
                "{name} unpacks to more than {} MiB",
                MAX_MEMBER_BYTES >> 20
            )));
        } else if let Err(error) = read {
            return Ok(Err(Fault::Bad(format!("{name} cannot be unpacked: {error}"))));
        }
        // A member that is packed again would get round the limits.
        let origin = (!bytes.starts_with(GZIP_MAGIC)).then(|| Origin::Memory(bytes.into()));
        let head = origin.as_ref().map(Origin::head).transpose()?;
        match origin.zip(head).filter(|(_, head)| is_cap(head) || is_index(head)) {
            Some((origin, head)) => {
                let xml = Xml::new(origin.open_raw(Progress::default())?, &head);
                (self.member, self.has_cap) = (Some((name, Document::new(xml))), true);
            }
            None => self.context.notes.foreign_members += u64::from(!is_folder),
        }
        Ok(Ok(()))
    }
}

impl Records for Archive {
    /// A record's line is the number of its member.
    fn next(&mut self) -> Result<Option<Found>, Cause> {
        loop {
            let record = if let Some((name, mut document)) = self.member.take() {
                match document.next(&mut self.context) {
                    Ok(None) => continue,
                    Ok(Some(Found { record, .. })) => {
                        let record = record.map_err(|fault| match fault {
                            Fault::Bad(reason) => Fault::Bad(format!("{name}: {reason}")),
                            other => other,
                        });
                        self.member = Some((name, document));
                        record
                    }
                    Err(cause) => Err(Fault::Bad(format!("{name}: {cause}"))),
                }
            } else if self.opened < self.zip.len() {
                let Err(fault) = self.open_member()? else { continue };
                Err(fault)
            } else if self.has_cap || self.context.notes.foreign_members == 0 {
                return Ok(None);
            } else {
                return Err(Cause::Malformed("no file in the zip archive is CAP".to_owned()));
            };
            return Ok(Some(Found { line: self.opened as u64, record }));
        }
    }

    fn notes(&self) -> Vec<String> {
        self.context.notes.sentences()
    }
}

fn within_limit(bytes: u128) -> Result<(), Cause> {
    if bytes > MAX_TOTAL_BYTES.into() {
        Err(Cause::TooLarge((MAX_TOTAL_BYTES >> 20) as usize))
    } else {
        Ok(())
    }
}
