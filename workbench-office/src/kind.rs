//! The formats, and how a file's format is told.

use crate::package::Package;
use crate::{Error, Result};

/// A document format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An Excel workbook.
    Xlsx,
    /// A workbook of Excel 97 to 2003. It can be read and queried.
    Xls,
    /// Separated values, as UTF-8. They can be read and queried.
    Csv,
    /// A Word document.
    Docx,
    /// A PowerPoint deck.
    Pptx,
    /// A PDF. It can be read and written.
    Pdf,
}

impl Kind {
    /// The format that a file's name promises.
    pub fn of_name(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "xlsx" | "xlsm" | "xltx" => Self::Xlsx,
            "xls" => Self::Xls,
            "csv" | "tsv" => Self::Csv,
            "docx" | "docm" | "dotx" => Self::Docx,
            "pptx" | "pptm" | "potx" => Self::Pptx,
            "pdf" => Self::Pdf,
            _ => return None,
        })
    }

    /// Whether a file of this name is read as CSV if it holds text. Many systems export that as xls.
    pub fn may_be_csv(name: &str) -> bool {
        matches!(Self::of_name(name), Some(Self::Csv | Self::Xls))
            || name.to_ascii_lowercase().ends_with(".txt")
    }

    /// The format that a file really has, since exports are often misnamed.
    pub(crate) fn of(name: &str, bytes: &[u8]) -> Result<Self> {
        let unsupported = |message: &str| Err(Error::Unsupported(message.to_owned()));
        if bytes.is_empty() {
            return unsupported("the file is empty.");
        }
        if bytes.starts_with(b"PK\x03\x04") {
            let package = Package::open(bytes)?;
            return match package.main_part().unwrap_or_default().split('/').next() {
                Some("xl") if !package.has("xl/workbook.bin") => Ok(Self::Xlsx),
                Some("word") => Ok(Self::Docx),
                Some("ppt") => Ok(Self::Pptx),
                _ => unsupported("the file is a zip archive, but not an xlsx, docx or pptx."),
            };
        }
        if bytes.starts_with(b"\xD0\xCF\x11\xE0") {
            let has_stream = |name: &str| {
                let name: Vec<u8> = name.encode_utf16().flat_map(u16::to_le_bytes).collect();
                memchr::memmem::find(bytes, &name).is_some()
            };
            return if has_stream("EncryptedPackage\0") {
                Err(Error::Encrypted)
            } else if matches!(Self::of_name(name), Some(Self::Xls | Self::Xlsx)) {
                Ok(Self::Xls)
            } else {
                unsupported("the file has the format of Office 97-2003. Save it as docx or pptx.")
            };
        }
        match Self::of_name(name) {
            Some(Self::Csv) => Ok(Self::Csv),
            _ if memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").is_some() => {
                Ok(Self::Pdf)
            }
            Some(_) if bytes.trim_ascii_start().starts_with(b"<") => unsupported(
                "the file is HTML or XML under another name. Open it in Office and save it again.",
            ),
            _ if Self::may_be_csv(name) && !bytes.contains(&0) => Ok(Self::Csv),
            Some(_) => Err(Error::damaged("its content is not of the format in its name")),
            None => unsupported("the file is not an xlsx, xls, csv, docx, pptx or PDF."),
        }
    }
}
