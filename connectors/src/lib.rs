//! Roundtable's outside formats, in and out.
